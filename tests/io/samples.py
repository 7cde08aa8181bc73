"""The text of small files, as people save them."""

import numpy as np


def tsplib(distance, section, body, n=4, form="FUNCTION"):
    return (
        f"NAME : test\nTYPE: TSP\nDIMENSION: {n}\nEDGE_WEIGHT_TYPE : {distance}\n"
        f"EDGE_WEIGHT_FORMAT: {form}\n{section}_SECTION\n{body}\nEOF\n"
    )


PAIRS = "Åre,NA,0.5\nNA,007,-2\n007,Åre,3\nÅre,Le Mans,0\n"
POINTS = "Åre,0,0\nNA,3,4\n007,6,8\n"


NAMES = ["Malmö", "NA", "007", "Oslo"]
MATRIX = [[0, 1.5, -2, 4], [1.5, 0, 3, 1250], [-2, 3, 0, 6], [4, 1250, 6, 0]]
ROWS = "Malmö,0,1.5,-2,4\nNA,1.5,0,3,1250\n007,-2,3,0,6\nOslo,4,1250,6,0\n"
CLEAN = ",Malmö,NA,007,Oslo\n" + ROWS
BARE = "0,1.5,-2,4\n1.5,0,3,1250\n-2,3,0,6\n4,1250,6,0\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
NAMED = {
    "clean": CLEAN,
    "titled corner": "town" + CLEAN,
    "header only": "Malmö,NA,007,Oslo\n" + BARE,
    "row names only": ROWS,
    "row names last": "\n".join(",".join(row.split(",")[::-1]) for row in CLEAN.split()),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "Windows": "\ufeffsep=,\r\n" + CLEAN.replace("\n", ",\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "decimal commas": GERMAN,
    "grouped thousands": GERMAN.replace("1250", "1.250,0"),
    "spaced thousands": CLEAN.replace("1250", "1\u202f250"),
    "typeset minus": CLEAN.replace("-", "−"),
    "accounting minus": CLEAN.replace("-2", "(2)"),
    "title and footnote": "Distances,,\nSaved,today\n\n" + CLEAN + "\nSource: a map\n",
    "comments": '# a 5" map\n' + CLEAN + "# the end\n",
    "margin": "".join(f",,{line}\n" for line in CLEAN.splitlines()),
    "totals": CLEAN + "Total,3.5,1254.5,7,1260\n",
    "remarks": CLEAN.replace("Oslo\n", "Oslo,remarks\n").replace(",4\n", ",4,checked\n"),
    "similarities": CLEAN.replace(",0", ",1").replace(",107", ",007"),
    "columns in another order": (
        ",Oslo,007,NA,Malmö\nMalmö,4,-2,1.5,0\nNA,1250,3,0,1.5\n007,6,0,3,-2\nOslo,0,6,1250,4"
    ),
    "names last": (
        "Malmö,NA,007,Oslo,town\n0,1.5,-2,4,Malmö\n1.5,0,3,1250,NA\n-2,3,0,6,007\n4,1250,6,0,Oslo"
    ),
    "upper half": ",Malmö,NA,007,Oslo\nMalmö,x,1.5,-2,4\nNA,,x,3,1250\n007,,,x,6\nOslo,,,,x\n",
    "zeros above": (
        ",Malmö,NA,007,Oslo\nMalmö,0,0,0,0\nNA,1.5,0,0,0\n007,-2,3,0,0\nOslo,4,1250,6,0"
    ),
    "lower rows": "Malmö\nNA,1.5\n007,-2,3\nOslo,4,1250,6\n",
    "upper rows": "Malmö,1.5,-2,4\nNA,3,1250\n007,6\nOslo\n",
    "upper without diagonal": ",NA,007,Oslo\nMalmö,1.5,-2,4\nNA,,3,1250\n007,,,6\n",
    "header over a triangle": "Malmö,NA,007,Oslo\n0\n1.5,0\n-2,3,0\n4,1250,6,0\n",
    "header over an upper half": "Malmö,NA,007,Oslo\n,1.5,-2,4\n,,3,1250\n,,,6\n,,,\n",
    "R write.table": '"Malmö" "NA" "007" "Oslo"\n' + ROWS.replace(",", " "),
    "R write.csv": '"","Malmö","NA.","X007","Oslo"\n' + ROWS,
    "R dist": "     Malmö   NA 007\nNA     1.5\n007   -2.0    3\nOslo   4.0 1250   6\n",
    "R dist, wrapped": (
        "     Malmö   NA\nNA     1.5\n007   -2.0    3\nOslo   4.0 1250\n"
        "     007\nNA\n007\nOslo   6\n"
    ),
    "Markdown": "| |Malmö|NA|007|Oslo|\n|---|---|---|---|---|\n"
    + "".join(f"| {line.replace(',', ' | ')} |\n" for line in ROWS.splitlines()),
    "PHYLIP": "  4\n" + ROWS.replace(",", "  "),
    "PHYLIP, lower": "4\nMalmö\nNA 1.5\n007 -2 3\nOslo 4 1250 6\n",
    "PHYLIP, wrapped": (
        "4\nMalmö 0 1.5 -2\n 4\nNA 1.5 0 3\n 1250\n007 -2 3 0\n 6\nOslo 4 1250 6\n 0\n"
    ),
}
NUMBERED = {
    "bare": BARE,
    "spaced": BARE.replace(",", "   "),
    "dashes on the diagonal": "-,1.5,-2,4\n1.5,-,3,1250\n-2,3,-,6\n4,1250,6,-\n",
    "nothing on the diagonal": ",1.5,-2,4\n1.5,,3,1250\n-2,3,,6\n4,1250,6,\n",
    "JSON": str(MATRIX),
    "NumPy's print": str(np.array(MATRIX)),
    "counted, with commas": "4\n" + BARE,
    "counted": "4\n" + BARE.replace(",", " "),
    "lower with diagonal": "0\n1.5 0\n-2 3 0\n4 1250 6 0\n",
    "lower": "1.5\n-2,3\n4,1250,6\n",
    "upper": "1.5 -2 4\n3 1250\n6\n",
    "upper in place": ",1.5,-2,4\n,,3,1250\n,,,6\n,,,\n",
    "header of numbers": "1,2,3,4\n" + BARE,
    "numbers on both sides": (
        "id,1,2,3,4\n1,0,1.5,-2,4\n2,1.5,0,3,1250\n3,-2,3,0,6\n4,4,1250,6,0\n"
    ),
    "R dist": "     1    2 3\n2  1.5\n3 -2.0    3\n4  4.0 1250 6\n",
    "R matrix": (
        "     [,1] [,2] [,3] [,4]\n[1,] 0 1.5 -2 4\n[2,] 1.5 0 3 1250\n"
        "[3,] -2 3 0 6\n[4,] 4 1250 6 0\n"
    ),
}
