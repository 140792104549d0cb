import pytest

from spallbench.datasets.formats.delimited import TextTable
from spallbench.errors import InputError


def read(tmp_path, content):
    path = tmp_path / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    table = TextTable(path)
    return [column.tolist() for column in table.numbers([table.index("CH2"), table.index("CH1")])]


@pytest.mark.parametrize(
    "content",
    [
        "CH1,CH2,CH3\n0.5,-1.25,9\n2,3e-1,9\n",
        "\ufeffCH1,CH2,CH3\r\n0.5,-1.25,9\r\n2,0.3,9",
        "ch1;Ch2;ch3\n0,5;-1,25;9\n2;0,3;9\n",
        "CH1\tCH2\tCH3\n0,5\t-1,25\t9\n\n2\t0,3\t9\n",
        'CH1,CH2,CH3\n"0,5","-1,25",9\n2,"0,3",9\n',
        '"CH1","CH2","CH3"\n"0.5","-1.25","9"\n"2","0.3","9"\n',
        "Rig 3, CH1 to CH3\n\nCH1,CH2,CH3\n0.5,-1.25,9\n,,\n\n2,0.3,9\n\n\n",
        "CH1, CH2, CH3\n 0.5 , -1.25 , 9\n2, 0.3, 9\n",
        "CH1,CH2,CH3,\n0.5,-1.25,9,\n2,0.3,9,\n",
        ",CH2,CH1\n0,-1.25,0.5\n1,0.3,2\n",
        "CH1,CH2\r0.5,-1.25\r2,0.3\r",
        "CH1,CH2,CH3,remark\ng,g,Pa,\n0.5,-1.25,,checked\n2,0.3,,\n",
        "# CH1  CH2\n   0.5   -1.25 \n     2     0.3\n",
        "CH1 CH2 CH3\n0.5 -1.25 9\n2 0.3 9\n",
        "轴承\nCH1,CH2\n0.5,-1.25\n2,0.3\n".encode("gbk"),
    ],
)
def test_files_as_users_save_them_give_the_same_numbers(tmp_path, content):
    assert read(tmp_path, content) == [[-1.25, 0.3], [0.5, 2]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("CH1,CH2\n", "no samples"),
        ("1.5,2\n3.5,4\n", "no columns named CH2"),
        ("CH1,CH2,CH3\n1,2,3\n4,5", "line 3, column CH3: the value is missing"),
        ("title\nCH1,CH2\n1,2\n\n3,\n5,6\n", "line 5, column CH2: the value is missing"),
        ("CH1,CH2\n1,2\n3,overload\n", "line 3, column CH2: 'overload' is not a number"),
        ("CH1,CH2\n0,5,1,25\n2,0,0,3\n", "no columns named"),
        ("CH1,CH2,CH3\n1,2,3\n0,5,1,25\n", "not a regular table"),
        ("CH1,CH2\nn/a,2.5\n3,4\n", "line 2, column CH1: 'n/a' is not a number"),
        ("CH1,CH2,CH3,CH4\n1,2,3,4\n,,3,\n1,2,3,4\n", "line 3, column CH1: the value is missing"),
        ("CH1,CH2,CH2\n1,2,3\n", "2 columns named CH2"),
        ("CH1,CH2\n1,2\nCH1,CH2\n3,4\n", "line 3, column CH1: 'CH1' is not a number"),
        ("CH1,CH2\n1,2\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_damaged_or_ambiguous_file_names_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)
