"""The final model of a cutting-plane run, as an LP file that other solvers read."""

import pulp

from cpp_solver.core.errors import InputError
from cpp_solver.core.files import FilePath, replacing
from cpp_solver.io.writing import check_output
from cpp_solver.model.building import build
from cpp_solver.model.checking import net_matrix
from cpp_solver.model.request import Request
from cpp_solver.model.result import Result, Status
from cpp_solver.model.trace import Round, Start
from cpp_solver.portfolio.cutting_plane import linked_model, seminar_rows
from cpp_solver.teaching.steps import is_partition

MAX_NAME_LENGTH = 200  # some readers refuse long lines
RELAXATION = (
    "This is a RELAXATION, and not the complete model: it has only the rows that this run needed.",
    "If you add rows or change the objective, its solution need not be a partition.",
    "The complete model has binary variables, and all three triangle rows of every three items.",
)
PARTIAL = (
    "This model is PARTIAL: the run stopped before it had added every row that it needs.",
    "Its optimum is only a bound, and its solution need not be a partition.",
)


def write_lp(request: Request, result: Result, path: FilePath) -> None:
    check_output(path, suffixes=(".lp",))
    if not any(isinstance(event, Start) for event in result.trace):
        if result.method != "cutting-plane":
            raise InputError("an LP file is for the method cutting-plane: a tree has no one model")
        raise InputError(f"there is no model to write: {result.message}")
    problem, _ = build(request)
    model = linked_model(net_matrix(request), problem)
    model.problem.sense = pulp.LpMaximize if request.maximize else pulp.LpMinimize
    for event in result.trace:
        if isinstance(event, Start):
            model.add(seminar_rows(event.size_rows.joined(event.triangles), model.n))
        elif isinstance(event, Round):
            model.add(seminar_rows(event.cuts.joined(event.other_triangles), model.n))
            if event.stage != "lp":
                model.make_integer()
    if not model.rows:  # GLPK refuses a file without rows
        model.problem += model.problem.add_variable("unused", 0, 0) <= 0, "always_true"
    comments = [*RELAXATION, *([] if _is_complete(result) else PARTIAL), *_legend(request)]
    with replacing(path) as temporary:
        model.problem.writeLP(str(temporary))
        head = "".join(f"\\ {comment}\n" for comment in comments)
        temporary.write_text(head + temporary.read_text("ascii"), "ascii")


def _is_complete(result: Result) -> bool:
    points = [event.x for event in result.trace if isinstance(event, Round)]
    return result.status is Status.INFEASIBLE or any(map(is_partition, points[-1:]))


def _legend(request: Request) -> list[str]:
    """Names go into comments only, as one word of ASCII: readers split a comment into words."""
    names = (ascii(request.name(item)).replace(" ", "_") for item in range(request.n))
    return [
        "x_i_j is 1 when the items i and j share a cluster.",
        *(f"item {place}: {name[:MAX_NAME_LENGTH]}" for place, name in enumerate(names, 1)),
    ]
