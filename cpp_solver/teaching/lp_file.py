"""The final model of a cutting-plane run, as an LP file that other solvers read."""

import pulp

from cpp_solver.core.errors import InputError
from cpp_solver.io.formats.source import FilePath
from cpp_solver.io.writing import check_output, replacing
from cpp_solver.model.building import build
from cpp_solver.model.checking import net_matrix
from cpp_solver.model.request import Request
from cpp_solver.model.result import Result
from cpp_solver.model.trace import Round, Start
from cpp_solver.relaxations.edges.engines.cbc import PulpModel
from cpp_solver.relaxations.edges.engines.graph import complete_graph

MAX_NAME_LENGTH = 200  # some readers refuse long lines


def write_lp(request: Request, result: Result, path: FilePath) -> None:
    check_output(path, suffixes=(".lp",))
    if not any(isinstance(event, Start) for event in result.trace):
        raise InputError(f"there is no model to write: {result.message}")
    problem, _ = build(request)
    model = PulpModel(complete_graph(net_matrix(request), problem.group_of, problem.apart))
    model.problem.sense = pulp.LpMaximize if request.maximize else pulp.LpMinimize
    for event in result.trace:
        if isinstance(event, Start):
            model.add(event.size_rows.joined(event.triangles))
        elif isinstance(event, Round):
            model.add(event.cuts.joined(event.other_triangles))
            if event.stage != "lp":
                model.make_integer()
    # Names go into comments only, as one word of ASCII: readers split a comment into words.
    legend = ["\\ x_i_j is 1 when the items i and j share a cluster."]
    for item in range(request.n):
        name = ascii(request.name(item)).replace(" ", "_")[:MAX_NAME_LENGTH]
        legend.append(f"\\ item {item + 1}: {name}")
    with replacing(path) as temporary:
        model.problem.writeLP(str(temporary))
        temporary.write_text("\n".join([*legend, temporary.read_text("ascii")]), "ascii")
