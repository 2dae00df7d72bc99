"""One case with every table that is used, as RAWX and as the RAW 36 that says the same."""

import json

from raw_cases import raw_text

_CONVERTER = "ip{0} nb{0} anmx{0} anmn{0} rc{0} xc{0} ebas{0} tr{0} tap{0} xcap{0}"
_VSC = "ibus{0} type{0} mode{0} dcset{0} acset{0} aloss{0} smax{0}"
_RATES = "0," * 12
TABLES = {
    "caseid": ("sbase rev basfrq", [200.0, 35, 50.0]),
    "general": ("thrshz", [0.001]),
    "bus": ("name ibus baskv ide", [["A'", 1, 230, 3], ["B", 2, 115, 2], ["C", 3, 20, None]]),
    "load": ("ibus loadid pl ql yq stat", [[2, "1", 50, 10, -3, 1], [3, "x", 5, 1, 0, 0]]),
    "fixshunt": ("ibus shntid bl", [[2, "1", 9]]),
    "generator": (
        "ibus machid pg vs mbase zx stat",
        [[1, "1", 0, 1.0, 100, 0.2, 1], [2, "G", 80, 1.02, 250, 0.3, 1]],
    ),
    "acline": ("ibus jbus ckt rpu xpu bpu stat", [[1, 2, "1", 0.01, 0.1, 0.2, 1]]),
    "sysswd": ("ibus jbus ckt xpu stat", [[1, 3, "*1", 0.0005, 0]]),
    "transformer": (
        "ibus jbus kbus ckt x1_2 x2_3 x3_1 windv1 ang1 tab1 windv2 windv3",
        [
            [1, 2, 0, "T", 0.25, None, None, 1.05, 5, 7, 0.98, None],
            [1, 2, 3, "W", 0.1, 0.2, 0.25, 1.01, 0, 0, 1.02, 1.03],
        ],
    ),
    "twotermdc": (
        f"name mdc rdc setvl vschd delti {_CONVERTER.format('r')} {_CONVERTER.format('i')}",
        [
            [
                *("D", 1, 10, 51, 500, 0.1),
                *(1, 2, 15, 5, 0.1, 3, 230, 1, 1, 0),
                *(2, 2, 20, 15, 0.1, 3, 230, 1, 1, 2),
            ]
        ],
    ),
    "vscdc": (
        f"name mdc rdc {_VSC.format(1)} {_VSC.format(2)}",
        [["V", 1, 2, 1, 2, 2, -20, 0.8, 100, 60, 2, 1, 1, 200, 1, 0, 70]],
    ),
    "impcor": ("itable tap refact imfact", [[7, 0.9, 1, 0], [7, 1.1, 3, 0]]),
    "facts": ("name ibus jbus mode pdes qdes", [["F", 1, 2, 1, 10, 5]]),
    "swshunt": ("ibus shntid modsw vswhi vswlo binit s1 n1 b1", [[3, "1", 1, 1.1, 1, 4, 1, 2, 4]]),
}
RAW = raw_text(
    36,
    header="0, 200.0, 36, 0, 0, 50.0",
    settings="GENERAL, THRSHZ=0.001",
    buses="1,'A'',230,3\n2,'B',115,2\n3,'C',20",
    loads="2,'1',1,,,50,10,0,0,0,-3\n3,'x',0,,,5,1",
    shunts="2,'1',1,0,9",
    units="1,'1',0,,,,1.0,,,100,,0.2\n2,'G',80,,,,1.02,,,250,,0.3",
    branches="1,2,'1',0.01,0.1,0.2",
    switches="1,3,'*1',0.0005,'',0",
    transformers=f"1,2,0,'T'\n0,0.25\n1.05,0,5,{_RATES},,,,,,,,7\n0.98\n"
    "1,2,3,'W'\n0,0.1,,0,0.2,,0,0.25\n1.01\n1.02\n1.03",
    dc="'D',1,10,51,500,,,0.1\n1,2,15,5,0.1,3,230,1,1\n2,2,20,15,0.1,3,230,1,1,,,,,,,,,2",
    vsc="'V',1,2\n1,2,2,-20,0.8,100,,,60\n2,1,1,200,1,0,,,70",
    corrections="7,0.9,1,0,1.1,3,0,0,0,0",
    facts="'F',1,2,1,10,5",
    switched="3,'1',1,,,1.1,1,,,,,4,,1,2,4",
)


def rawx_text(**changes):
    tables = (TABLES | changes).items()
    network = {name: {"fields": fields.split(), "data": data} for name, (fields, data) in tables}
    return json.dumps({"network": network})
