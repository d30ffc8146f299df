import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import seaclutter as sc

IQ = [1.5 + 2j, -0.25 - 1000.5j, 3 + 0.125j]


@pytest.fixture
def read(tmp_path):
    def read(text, encoded="utf-8", **options):
        (tmp_path / "x.csv").write_bytes(text.encode(encoded))
        return sc.read(tmp_path / "x.csv", **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "I,Q\n1.5,2\n-0.25,-1000.5\n3,0.125\n",
        "q,i\r2,1.5\r-1000.5,-0.25\r0.125,3",
        "REAL\tImag\r\n1.5\t2\r\n-0.25\t-1000.5\r\n3\t0.125\r\n\r\n",
        "# Re Im\n 1.5   2\n-0.25 -1000.5\n# a remark\n 3 0.125\n",
        "I (V)  Q (V)\n1,5 2\n-0,25 -1000,5\n3 0,125\n",
        'In-phase,Quadrature\n"1,5",2\n"-0,25","-1000,5"\n3,"0,125"\n',
        'I,Q\n1.5,2\n−0.25,"-1,000.5"\n3,0.125\n',
        "sep=;\nRun 3;\nRate;1000\n;\nI;Q\nV;V\n1,5;2\n;\n-0,25;-1.000,5\n3;0,125\n",
        "site|I|Q|gain\nA|1.5|2|7\nB|-0.25|-1000.5|1\nC|3|0.125|2\n",
        "Unnamed: 0,re,im\n0,0.15D+01,2\n1,-0.25,-1000.5\n2,3,0.125\n\x1a",
        "day\tI\tQ\n1 May 2024\t1.5\t2\n2 May 2024\t-0.25\t-1 000.5\n3 May 2024\t3\t0.125\n",
        "day;I;Q\n01.05.2024;1,5;2\n02.05.2024;-0,25;-1000,5\n03.05.2024;3;0,125\n",
        "2024 trial\n1.5+2i\n-0.25-1000.5i\n3 + 0.125i\n",
        "1.5 + 2i\n-0.25 - 1000.5i\n3 + 0.125i\n",
        " (1.5+2j)\n (-0.25-1000.5j)\n (3+0.125j)\n",
        "1,5+2i\n-0,25-1000,5i\n3+0,125i\n",
        "1.5 + 2.0im\n-0.25 - 1000.5im\n3.0 + 0.125im\n",
        "(1.5,2)\n(-0.25,-1000.5)\n(3,0.125)\n",
        "t,z\n0,(1.5,2)\n1,(-0.25,-1000.5)\n2,(3,0.125)\n",
        " (  1.50    ,  2.00    )\n ( -0.25 , -1.0005E+03 )\n (  3.00    , 0.125    )\n",
        "I,Q\n1.5,2\n-0.25,-1000.5\n3,0.125\n# mean removed by the logger\n",
        "I,Q\n1.5,2\n-0.25,-1000.5\n3,0.125\n% Total: 3",
        "<real>,<imag>\n1.5,2\n-0.25,-1000.5\n3,0.125\n",
        "z\n1.5+2I\n-0.25+-1000.5J\n3+0.125*i\n",
    ],
)
def test_spellings_of_the_same_complex_samples(read, text):
    assert_array_equal(read(text).samples, IQ)


@pytest.mark.parametrize("encoded", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_spreadsheet_export(read, encoded):
    recording = read("Mätning;\r\n\r\nTime (µs);Höhe\r\n0;1,5\r\n;\r\n2;2,25\r\n4;-3\r\n", encoded)
    assert_array_equal(recording.samples, [1.5, 2.25, -3])
    assert recording.rate == 500_000
    assert any("1 empty" in note for note in recording.notes)


def test_a_stated_encoding_keeps_names(read):
    assert read("幅度\n1.5\n2.5\n", "gbk", encoding="gbk").channels == ("幅度",)


@pytest.mark.parametrize(
    "header", ["TIME,CH1,\r\ns,V,", "x-axis,1,\r\nsecond,Volt,", "X,CH1,\r\nSecond,Volt,"]
)
@pytest.mark.parametrize("rows", [5, 500])
def test_oscilloscope_export(read, header, rows):
    x = np.random.default_rng(0).normal(size=rows).round(3)
    lines = [f"{(i - 3) * 4e-6:.6e},{value}," for i, value in enumerate(x)]
    recording = read("\r\n".join([header, *lines, ""]))
    assert_array_equal(recording.samples, x)
    assert recording.rate == 250_000


def test_an_unnamed_time_column_is_not_a_channel(read):
    x = np.random.default_rng(1).normal(size=20).round(3)
    recording = read("".join(f"{i / 4} {value}\n" for i, value in enumerate(x)))
    assert_array_equal(recording.samples, x)
    assert recording.rate == 4


@pytest.mark.parametrize(("name", "rate"), [("TimeMs", 4000), ("Range (m)", None)])
def test_an_evenly_rising_first_column_is_an_axis(read, name, rate):
    recording = read(f"{name},echo\n" + "".join(f"{i / 4},{i % 3}\n" for i in range(20)))
    assert (recording.channels, recording.rate) == (("echo",), rate)


@pytest.mark.parametrize(
    ("header", "rate"),
    [
        ("Sample Rate: 44100 Hz.  Sample values on linear scale.\n\n", 44_100),
        ("x.txt   1 channel (mono)\nSample Rate: 8000 Hz.\nLength processed: 3 samples", 8000),
        ("Sample Rate: 8000 Hz.\nDC offset: 0.0001 linear, -80 dB.", 8000),
        ("# fs = 2.5 kHz\nlevel", 2500),
        ("Sample rate: 3 MHz", None),
        ("Centre frequency: 38000 Hz", None),
    ],
)
def test_a_rate_in_the_lines_above_the_samples(read, header, rate):
    recording = read(f"{header}\n0.5\n-0.25\n0.125\n")
    assert (recording.samples.tolist(), recording.rate) == ([0.5, -0.25, 0.125], rate)
    assert "dB" not in recording.channels[0]


@pytest.mark.parametrize("silence", ["[-inf]", "-Inf"])
@pytest.mark.parametrize("place", [0, 1])
def test_silence_in_decibels(read, silence, place):
    cells = ["-6.02", "-12.5", "-3.25"]
    cells[place] = silence
    recording = read("Sample Rate: 44100 Hz.  Sample values on dB scale.\n\n" + "\n".join(cells))
    assert recording.samples[place] == -np.inf and len(recording.samples) == 3
    assert recording.channels == ("0 (dB)",)


def test_a_long_column_may_start_with_silence(read):
    assert read("-inf\n" + "-6.5\n-3.25\n" * 5).samples.shape == (11,)


def test_a_short_unit_counts_only_for_a_time(read):
    recording = read("Time (min),Echo (H),Echo (min)\n0,1.5,1\n2,0.5,0.25\n4,2.5,2\n")
    assert recording.rate == pytest.approx(1 / 120) and len(recording.channels) == 2


def test_spaces_in_a_date_do_not_part_the_cells(read):
    text = "date,level\n1 May 2024,51\n2 May 2024,7\n4 May 2024,13\n"
    assert read(text).samples.tolist() == [51, 7, 13]


def test_a_gap_in_time_gives_no_rate(read):
    recording = read("t,x\n" + "".join(f"{t},{t % 3}.5\n" for t in range(20) if t != 9))
    assert recording.rate is None
    assert "gaps" in recording.notes[0]


@pytest.mark.parametrize("index", [True, False])
def test_pandas_default_labels_are_not_samples(read, index):
    x = np.random.default_rng(2).normal(size=(30, 3))
    assert_allclose(read(pd.DataFrame(x).to_csv(index=index)).samples, x, rtol=1e-14)


@pytest.mark.parametrize("scale", [20, 1 + 1j])
@pytest.mark.parametrize("n", [5, 500])
def test_the_zero_over_a_pandas_series_is_no_sample(read, scale, n):
    x = np.random.default_rng(2).normal(size=n) * scale
    x[3] = 0
    assert_allclose(read(pd.Series(x).to_csv(index=False)).samples, x, rtol=1e-14)
    assert read("Calm sea\n\n" + pd.Series(x).to_csv(index=False)).samples.shape == (n,)


def test_a_zero_over_whole_numbers_needs_an_answer(read):
    text = pd.Series([4, 0, 7]).to_csv(index=False)
    with pytest.raises(ValueError, match=r"first line, '0'.*--header.*--no-header"):
        read(text)
    assert read(text, header=True).samples.tolist() == [4, 0, 7]
    assert read(text, header=False).samples.tolist() == [0, 4, 0, 7]
    assert read("38,120\n1.5,2\n0.5,3\n", header=True).channels == ("38", "120")


@pytest.mark.parametrize("delimiter", ",; \t")
def test_a_header_shorter_than_the_rows(read, delimiter):
    x = np.random.default_rng(3).integers(1, 255, (90, 873))
    x[:, 0] = range(90)
    lines = [["status", "gain", "angle", "pulse", "period", "data"], *x.astype(str)]
    text = "\n".join(map(delimiter.join, lines))
    with pytest.raises(ValueError, match=r"6 names .*gain.* 873 columns; which.*--channels"):
        read(text)
    assert_array_equal(read(text, channels=range(5, 873)).samples, x[:, 5:])
    with pytest.raises(ValueError, match="--span"):
        read(text, transpose=True)
    assert_array_equal(read(text, transpose=True, span=(5, None)).samples, x[:, 5:].T)


@pytest.mark.parametrize("title", ["Calm sea", "Gain 3", "# first run"])
def test_a_title_is_no_short_header(read, title):
    assert read(f"{title}\n1.5 2 3\n4 5 6.5\n").samples.shape == (2, 3)


def test_row_names_as_r_writes_them(read):
    rows = "".join(f'"{j + 1}"\t{j % 3}.5\t{j % 2}\n' for j in range(9))
    assert read('"I"\t"Q"\n' + rows).samples[:2].tolist() == [0.5, 1.5 + 1j]


def test_one_row_is_one_record(read):
    assert_array_equal(read("1.5,2.5,0.5,4,7\n").samples, [1.5, 2.5, 0.5, 4, 7])
    assert read("a,b,c\n1.5,2.5,4\n").samples.shape == (1, 3)


def test_a_real_column_beside_a_complex_one_stays_real(read):
    assert read("z,level\n1+2j,3.5\n2-1j,0.5\n", channels="level").samples.dtype == float


def test_columns_by_name_number_and_span(read):
    text = "a,B,c\n1,2,n/a\n4,9,6\n7,8,1\n"
    assert_array_equal(read(text, channels=["b", 0]).samples, [[2, 1], [9, 4], [8, 7]])
    assert_array_equal(read(text, channels="c", span=(1, None)).samples, [6, 1])
    assert_array_equal(read(text, channels=[0, 1], iq=True).samples, [1 + 2j, 4 + 9j, 7 + 8j])
    assert read("I,Q\n1,2\n4,3\n", iq=False).channels == ("I", "Q")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2\n3,\n5,6\n", "line 3, column 'b': a value is missing"),
        ("a,b\n1,2\n3,4\n5", "line 4, column 'b': a value is missing"),
        ("a,b\n\n1,2\n\n3,#N/A\n5,6\n", "line 5, column 'b': '#N/A'"),
        ("a\n#DIV/0!\n1.5\n2\n", "line 2"),
        ('a\n1.5\n""\n2\n', "line 3, column 'a': a value is missing"),
        ("nan\n1.5\n2\n", "line 1"),
        ("a\nabout 0.5\n1.5\n2\n", "line 2"),
        ("1.5\ninf\n2\n", "line 2"),
        ("1.5,2\n1,5,2\n3.5,4\n2.5,1\n", "line 2 has 3 cells"),
        ("date,x\n2024-01-01,\n2024-01-02,1.5\n2024-01-03,2\n", "line 2"),
        ("I,Q\n1.5,\n2.5,\n", "column 'Q': a value is missing"),
        ("site,x\na,1\nb,2\nTotal,3\n", "last line is a total"),
        ("x\n1.5V\n2.5V\n", "no line of plain numbers"),
        ("x\n1.5 V\n25 mV\n", "mixes units"),
        ("12,5\n13,7\n", "--decimal"),
        ("a\tb\n1,234\t5\n2,345\t6\n", "--decimal"),
        ("a,b\n", "no column of numbers"),
        ("time\n1\n2\n", "times and no samples"),
        (" \n\n", "is empty"),
        ('{"x": [1, 2]}', "JSON"),
        ("1\0\2", "--encoding"),
        ("1.5\n" * 2000 + "\0\0\n2.5", "NUL bytes"),
    ],
)
def test_faults_are_named(read, text, cause):
    with pytest.raises(ValueError, match=r"x\.csv: ") as error:
        read(text)
    assert cause in str(error.value)


def test_a_lone_comma_is_settled_by_evidence_or_an_option(read):
    assert_array_equal(read("12,5\n13,7\n", decimal=",").samples, [12.5, 13.7])
    assert_array_equal(read("12,5\n13,7\n", decimal=".").samples, [[12, 5], [13, 7]])
    assert_array_equal(read("12,05\n13,7\n").samples, [12.05, 13.7])
    assert_array_equal(read("level\n12,5\n13,7\n").samples, [12.5, 13.7])
    assert_array_equal(read("I,Q\n12,5\n13,7\n").samples, [12 + 5j, 13 + 7j])
    assert_array_equal(read("12,5\n13,7\n", iq=True).samples, [12 + 5j, 13 + 7j])


def test_zipped_and_gzipped(tmp_path):
    (tmp_path / "x.csv.gz").write_bytes(gzip.compress(b"1.5\n2.5\n"))
    with zipfile.ZipFile(tmp_path / "x.zip", "w") as archive:
        archive.writestr("run/x.dat", "1.5\n2.5\n")
        archive.writestr("__MACOSX/run/._x.dat", b"\0")
    for name in "x.csv.gz", "x.zip":
        assert_array_equal(sc.read(tmp_path / name).samples, [1.5, 2.5])
    with zipfile.ZipFile(tmp_path / "x.zip", "a") as archive:
        archive.writestr("y.dat", "7\n9\n")
    with pytest.raises(ValueError, match=r"'run/x\.dat', 'y\.dat'.*--variable"):
        sc.read(tmp_path / "x.zip")
    assert_array_equal(sc.read(tmp_path / "x.zip", variable="y.dat").samples, [7, 9])


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    rows=st.sampled_from([2, 7, 79, 200]),
    columns=st.integers(1, 4),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,", "|."]),
    spec=st.sampled_from([".6f", ".17g", ".4e", "+.2f"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoded=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    title=st.sampled_from(["", "Sea state 4\n\n", "% gain = 1.5\n"]),
    seed=st.integers(0, 99),
)
def test_any_way_of_saving_a_table_gives_it_back(
    tmp_path_factory, rows, columns, marks, spec, newline, encoded, title, seed
):
    x = np.random.default_rng(seed).normal(size=(rows, columns)) * 30
    cells = [[format(value, spec) for value in row] for row in x]
    lines = [[f"ch{j}" for j in range(columns)], *cells]
    text = "\n".join(marks[0].join(c.replace(".", marks[1]) for c in line) for line in lines)
    path = tmp_path_factory.getbasetemp() / "table.txt"
    path.write_bytes((title + text).replace("\n", newline).encode(encoded))
    recording = sc.read(path)
    assert_allclose(recording.samples.reshape(rows, -1), np.array(cells, float), rtol=1e-14)
    assert recording.channels == tuple(lines[0])


def test_one_row_longer_than_the_csv_module_allows_a_cell(tmp_path):
    x = np.random.default_rng(0).normal(size=6000)
    np.savetxt(path := tmp_path / "row.csv", x[None], delimiter=",")
    assert path.stat().st_size > 2**17
    assert sc.read(path).samples == pytest.approx(x)
