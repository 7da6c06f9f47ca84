import numpy as np
import pytest

from bearingwatch import InputError, inspect
from bearingwatch.readers.formats import text as text_format


def table(x, row, header=""):
    return header + "".join(
        row.format(i=i, t=i / 12000, ms=i / 12, x=value, y=-value) + "\n" for i, value in enumerate(x)
    )


def clean(x):
    return table(x, "{t:.7f},{x},{y}", "time,x,y\n")


def german(x):
    return clean(x).replace(",", ";").replace(".", ",")


def edited(text, line, new):
    lines = text.split("\n")
    lines[line - 1 : line] = new
    return "\n".join(lines)


SAME = {
    "clean": clean,
    "semicolons and decimal commas": german,
    "tabs and decimal commas": lambda x: german(x).replace(";", "\t"),
    "spaces and decimal commas": lambda x: german(x).replace(";", "  "),
    "quoted decimal commas": lambda x: '"' + german(x).replace(";", '","').replace("\n", '"\n"')[:-1],
    "byte-order mark": lambda x: clean(x).encode("utf-8-sig"),
    "UTF-16": lambda x: clean(x).replace(",", "\t").encode("utf-16"),
    "Windows-1252": lambda x: ("Prüfstand 3\n" + german(x)).replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": lambda x: clean(x).replace("\n", "\r"),
    "titles": lambda x: "Rig 3,,\n2024,,\nOperator,Kim,\nGain,2.5,\n,,\n" + clean(x),
    "Excel's separator line": lambda x: "sep=;\n" + german(x),
    "comments": lambda x: "# rig 3\n# " + edited(clean(x), 9, ["# pause", clean(x).split("\n")[8]]),
    "a row commented out": lambda x: edited(clean(x), 9, ["#0.1,5,5", clean(x).split("\n")[8]]),
    "plus signs": lambda x: table(x, "{t:+.6E},{x:+.6E}", "time,x\n"),
    "empty rows": lambda x: clean(x).replace("\n", "\n\n,,\n"),
    "trailing delimiters": lambda x: clean(x).replace("\n", ",\n"),
    "case and spaces": lambda x: table(x, " {t:.7f} , {x} , {y} ", " TIME , X , Y \n"),
    "units in headings": lambda x: table(x, "{ms:.4f} {x} {y}", "Time (ms) x (g) y [g]\n"),
    "a row of units": lambda x: table(x, "{ms:.4f},{x},{y}", "time,x,y\nms,g,g\n"),
    "an index": lambda x: table(x, "{i},{t:.7f},{x},{y}", ",time,x,y\n"),
    "a text column": lambda x: table(x, '{t:.7f},"ok, fine",{x}', "time,state,x\n"),
    "time last": lambda x: table(x, "{x},{t:.7f}", "x,time\n"),
    "coarse time": lambda x: table(x, "{t:.4f},{x}", "time,x\n"),
    "time of day": lambda x: table(x, "31.12.2024 23:59:{t:09.6f};{x}", "when;x\n").replace(":00.", ":59."),
    "stated rate": lambda x: table(x, "{x};{y}", "Sample rate;12 kHz\nx;y\n"),
    "stated rate above a margin": lambda x: table(x, ",{x}", "Sample rate,12000\n\n,x\n"),
    "stated rate above a text column": lambda x: table(x, "ok,{x}", "fs,12000\nstate,x\n"),
    "stated interval": lambda x: table(x, "{x}", "# dt = 8.33333e-5\nx\n"),
    "no final line end": lambda x: clean(x).rstrip(),
}


@pytest.fixture
def save(tmp_path):
    def write(content):
        (tmp_path / "a.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "a.csv"

    return write


@pytest.mark.parametrize("form", SAME)
def test_files_as_people_save_them(save, signal, read, form):
    assert np.array_equal(read(save(SAME[form](signal[:600])), channel="x")[:, 0], signal[:600])


@pytest.mark.parametrize(
    ("row", "header", "channel"),
    [
        ("{x}", "", None),
        ("{t:.7f},{x}", "", None),
        ("{i}\t{x}", "", None),
        ("{ms:.4f},{x}", "time,x\n", None),
        ("{y},{x}", "", "2"),
        ("{y},{x}", "0,1\n", "1"),
        ("{y},{x}", "Sensor 1,Sensor 2\n", "sensor 2"),
        ("{x},1797", "x,RPM\n", None),
        ("{x}", "time\n", None),
    ],
)
def test_the_signal_is_found(save, signal, read, row, header, channel):
    path = save(table(signal, row, header))
    assert np.array_equal(read(path, channel=channel, sample_rate=12000)[:, 0], signal)


@pytest.mark.parametrize("header", ["", "x\n", "Acceleration, g\n"])
def test_one_column_of_decimal_commas(save, signal, read, header):
    path = save(header + table(signal, "{x}").replace(".", ","))
    assert np.array_equal(read(path, sample_rate=12000)[:, 0], signal)


def test_a_lone_comma_needs_a_heading(save, read):
    rows = "12,34\n56,78\n21,43\n"
    with pytest.raises(InputError, match="decimal comma, or two numbers"):
        read(save(rows), sample_rate=12000)
    assert read(save("a,b\n" + rows), sample_rate=12000, channel="b").ravel().tolist() == [34, 78, 43]
    assert read(save("a\n" + rows), sample_rate=12000).ravel() == pytest.approx([12.34, 56.78, 21.43])


@pytest.mark.parametrize("line", [2, 3, 500, 2999])
@pytest.mark.parametrize(
    "cell", ["", " ", '""', "#N/A", "-", "about 0.25", "0.25 g", "1.2.34", "\uff10\uff0e\uff12\uff15"]
)
@pytest.mark.parametrize("row", ["{x}", "{x};{y}", "{y};{x}"])
def test_a_bad_cell_is_named_never_dropped(save, signal, read, monkeypatch, line, cell, row):
    monkeypatch.setattr(text_format, "_BLOCK_CHARACTERS", 8000)
    text = table(signal, row, row.format(x="x", y="y") + "\n")
    with pytest.raises(InputError, match=rf"a\.csv: line {line}\b"):
        read(save(edited(text, line, [row.format(x=cell, y=0.25)])), channel="x", sample_rate=12000)


def test_a_bad_cell_in_another_column_does_no_harm(save, signal, read):
    path = save(edited(clean(signal), 2, [f"0,{signal[0]},#N/A"]))
    assert np.array_equal(read(path, channel="x")[:, 0], signal)
    assert [channel.samples for channel in inspect(path).channels] == [None, 3000, None]
    assert "line 2" in inspect(path).channels[2].problems[0]


def test_nan_is_a_sample(save, signal, read):
    values = read(save(edited(clean(signal), 11, ["0.00075,NaN,0"])), channel="x")
    assert np.flatnonzero(np.isnan(values)).tolist() == [9]


REFUSED = {
    "choose the channel from 'x', 'y'": (clean, None),
    "'time' is a time column": (clean, "time"),
    "'1' is a time column": (lambda x: table(x, "{t:.7f},{x}"), "1"),
    "no channel 'z'; it has 'time', 'x', 'y'": (clean, "z"),
    "could be any of 'x', 'x'": (lambda x: table(x, "{t},{x},{y}", "t,x,x\n"), "x"),
    "at line 3002, where it should advance": (lambda x: clean(x) + table(x, "{t:.7f},{x},{y}"), "x"),
    "does not rise": (lambda x: "time,x,y\n" + "\n".join(clean(x).split("\n")[:0:-1]), "x"),
    "line 5 has 4 cells": (lambda x: edited(clean(x), 5, ["0.00025,1,234.5,0"]), "x"),
    "line 5 has 2 cells": (lambda x: edited(clean(x).replace(",", " "), 5, ["0.00025  0.5"]), "x"),
    "line 3002: column": (lambda x: clean(x) + "Total,1.5,2.5\n", "x"),
    "line 5 is empty": (lambda x: edited(table(x, "{x},{y}", "fs: 12000\nx,y\n"), 5, [","]), "x"),
    "thousands separators": (lambda x: "a;b\n" + "870;1\n1.612;2\n-2.300;3\n" * 9, "a"),
    "states no sample rate": (lambda x: table(x, "{i},{x}"), None),
    "no column of numbers": (lambda x: "time,x\n", None),
    "samples must run down": (lambda x: ",".join(map(str, x)), None),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_message_names_the_cause(save, signal, read, cause):
    content, channel = REFUSED[cause]
    with pytest.raises(InputError, match=cause):
        read(save(content(signal)), channel=channel)


@pytest.mark.parametrize("rate", [8000, 12000, 20480, 25600, 44100, 48000, 51200, 102400])
@pytest.mark.parametrize(("form", "start"), [(".6f", 0), (".6g", 0), (".5f", 3), (".6f", 1.7e9)])
def test_the_rate_of_a_rounded_time_column(save, signal, rate, form, start):
    path = save("".join(f"{start + i / rate:{form}},{value}\n" for i, value in enumerate(signal)))
    channel = inspect(path).channels[1]
    assert (channel.sample_rate, channel.samples) == (rate, len(signal))


def test_late_times_may_lose_digits_but_not_samples(tmp_path, signal, read):
    x = np.tile(signal, 200)
    np.savez(tmp_path / "a.npz", t=np.float32(np.arange(len(x)) / 100_000 + 120), x=x)
    assert len(read(tmp_path / "a.npz", 100_000, sample_rate=100_000)) == len(x)
    np.savez(tmp_path / "a.npz", t=np.delete(np.arange(len(x) + 1), 131_072) / 10_000 + 1.7e9, x=x)
    assert np.flatnonzero(np.isnan(read(tmp_path / "a.npz", 10_000))).tolist() == [131_072]


def test_a_run_up_is_no_time_column(save, signal, read):
    path = save(table(signal, "{ms},{x}", "N1,x\n"))
    assert np.array_equal(read(path, rpm="N1", sample_rate=48000, model_rate=48000)[:, 0], signal)


def test_a_counter_may_wrap(save, signal, read):
    path = save("".join(f"{(65_000 + i) % 65_536},{value}\n" for i, value in enumerate(signal)))
    assert np.array_equal(read(path, sample_rate=12000)[:, 0], signal)


@pytest.mark.parametrize("mark", [".", " ", "\N{NO-BREAK SPACE}", "'"])
def test_thousands_separators_in_other_columns_do_not_change_the_delimiter(tmp_path, signal, read, mark):
    ticks = [f"{60_000_000 + 83 * n:,}".replace(",", mark) for n in range(len(signal))]
    rows = [f"{n / 12000:.8f};@;@;{x}".replace(".", ",").replace("@", ticks[n]) for n, x in enumerate(signal)]
    (path := tmp_path / "a.csv").write_text("\n".join(["time;start;end;x", *rows]), encoding="utf-8")
    assert np.array_equal(read(path)[:, 0], signal)


def test_a_sample_column_with_a_unit_of_time_is_no_counter(tmp_path, signal, read):
    rows = [f"{500 * n},{x}" for n, x in enumerate(signal)]
    (path := tmp_path / "a.csv").write_text("\n".join(["Sample Us,x", *rows]))
    assert np.array_equal(read(path, 2000)[:, 0], signal)
