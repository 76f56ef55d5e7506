"""Actions on real apps, whose own logs are the witness."""

import datetime
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import a11y_desktop as a11y
import pytest
from a11y_desktop import ChangeKind, EventKind, Role, State, Verdict, Via
from client_support import log_of, logs


def test_a_form_is_filled_in(start):
    app = start("qt_form.py", "6")
    outcome = app.get_by_role(Role.TEXTBOX, name="Full name").set('Zoë "Z" \\')
    assert outcome.verdict is Verdict.VERIFIED
    assert str(outcome).startswith("verified: ")
    logs(app, r'name "Zoë \"Z\" \\"')
    app.get_by_name("Full name").set("")
    logs(app, 'name ""')
    app.get_by_name("Subscribe").set(True)
    logs(app, "subscribe true")
    app.get_by_name("Age").set(42)
    logs(app, "age 42")
    city = app.get_by_name("City")
    assert city.type_text("Li", delay=0.01).via is not Via.NOTHING
    city.paste("ma")
    logs(app, 'city "Lima"')
    city.key("Cmd+A Delete")
    logs(app, 'city ""')

    saved = app.locator('button "Save"').click(expect='text "Saved"', screenshot=True)
    assert saved.screenshot.data[:4] in (b"\x89PNG", b"\xff\xd8\xff\xe0")
    (change,) = [change for change in saved.diff if change.element.name == "Saved"]
    assert (change.kind, change.before.name) == (ChangeKind.MODIFIED, "Not saved")

    (dialog,) = [c for c in app.locator('button "Ask"').click().diff if c.kind is ChangeKind.ADDED]
    assert "Cancel" in [node.name for node in dialog.element.walk()]
    with pytest.raises(a11y.BlockedError) as blocked:
        app.locator('button "Save"').click(timeout=0)
    assert not blocked.value.sent


def test_dates_times_and_decimals_are_set(start):
    app = start("qt_orders.py")
    app.get_by_name("Day").set(datetime.date(2027, 3, 9))
    app.get_by_name("Hour").set(datetime.time(17, 30))
    app.get_by_name("Price").set(Decimal("1.2E+2"))
    for line in ["Day 2027-03-09", "Hour 17:30:00", "Price 120.0"]:
        logs(app, line)


def test_the_locators_of_all_stay_with_their_rows(start):
    app = start("qt_orders.py")
    orders = app.get_by_role("group", name="Order")
    buttons = orders.filter(has_not_text="inv-3").locator("button").all()
    for button in buttons:
        button.click()
    assert log_of(app)[-3:] == ["drop INV-1", "drop INV-2", "drop INV-4"]
    with pytest.raises(a11y.StaleError):
        buttons[0].click()

    for row in app.locator("table row").filter(has_not_text="Nut").filter(has="cell").all():
        row.locator("cell").double_click()
    assert log_of(app)[-3:] == ["drop Bolt", "drop Washer", "drop Screw"]
    assert app.locator("table").rows() == [["Nut"]]


def test_menus_cells_and_files(start, tmp_path, monkeypatch):
    app = start("gtk_work.py", "3", "5")
    entries = {entry.name: entry for entry in app.menu("File").entries}
    assert entries["Export"].opens_menu and State.DISABLED in entries["Revert"].states
    app.locator('button "Card"').menu(["Share", "Mail"])
    logs(app, "menu Mail")
    app.locator("table").set_cells("B2", [["Ada"], [7]])
    logs(app, "7")
    assert [row[1] for row in app.locator("table").rows()[:3]] == ["Customer 1", "Ada", "7"]
    app.locator("textbox[multiline]").select_text("Line 77 of")
    logs(app, "selected Line 77 of")
    app.locator('button "Parcel"').drag_to(app.locator('button "Van"'), duration=0.4)
    logs(app, "dropped Parcel")
    monkeypatch.chdir(tmp_path)
    app.menu("File > Save As")
    app.choose_file("relative.txt")
    logs(app, f"Save As {tmp_path / 'relative.txt'}")


def test_pixels_and_windows(start, private, tmp_path):
    app = start("target.py", "gtk3")
    app.move_to(200, 100)
    app.resize(420, 310)
    picture = app.screenshot()
    assert (picture.width, picture.height, picture.data[:4]) == (420, 310, b"\x89PNG")
    app.point(picture, 40, 70).click()
    logs(app, "press 10 20")
    assert private.screenshot(tmp_path / "all.png").path.stat().st_size > 0
    with app.record(tmp_path / "film.gif"):
        app.key("a")
    logs(app, "key a")
    assert (tmp_path / "film.gif").read_bytes().startswith(b"GIF")
    assert app.dump(tmp_path / "dump.json").exists()
    app.close()
    logs(app, "closed")


def test_events_are_typed(start):
    app = start("qt_orders.py")
    with app.events([EventKind.NAME]) as events:
        assert not events.poll(timeout=0)
        app.locator('button "Later"').click()
        (event,) = events.poll(timeout=30)
    assert (event.kind, event.diff.before.name, event.diff.element.name) == ("name", "Idle", "Done")


def test_a_flow_is_saved_and_run(start, private, tmp_path):
    app = start("tally.py", "tally")
    steps = [{"tool": "type", "target": "textbox", "text": "${n}\n"}]
    assert len(private.run(steps, params={"n": 7}, window=app).steps) == 1
    logs(app, "line 7")
    app.locator('button "B"').click()
    saved = private.save_flow(tmp_path / "b.yaml", last=1)
    app.locator('button "A"').click()
    private.run(saved.path, junit=tmp_path / "report.xml")
    assert log_of(app)[-3:] == ["click B", "click A", "click B"]
    assert (tmp_path / "report.xml").exists()


def test_the_clipboard_is_read_whole(private):
    text = "Zoë\n" * 50_000
    private.set_clipboard(text)
    assert private.clipboard() == text
    assert private.clipboard(range="2:3") == "oë"


def test_a_function_confirms_on_the_calling_thread(start, as_visible):
    app, questions = start("risky.py", "risky", "Risky"), []
    # A refusal is remembered, so this test does not share its Desktop.
    erase = a11y.Desktop(env=as_visible).window(pid=app.pid).get_by_name("Erase everything")
    with pytest.raises(a11y.ConfirmationRequiredError):
        erase.click()
    for answer in [False, "no"]:
        with pytest.raises(a11y.DeniedError):
            erase.click(confirm=lambda _, answer=answer: answer)
    with pytest.raises(a11y.ConfirmationRequiredError):
        erase.click(confirm=True)
    with pytest.raises(ZeroDivisionError):
        erase.click(confirm=lambda _: 1 / 0)
    assert "click Erase everything" not in log_of(app)
    erase.click(confirm=lambda question: questions.append(question) or True)
    logs(app, "click Erase everything")
    assert "Erase everything" in questions[0]


def test_calls_from_many_threads_run_at_once(start):
    app = start("tally.py", "tally")
    with ThreadPoolExecutor(9) as pool:
        waiting = pool.submit(app.locator('text "click H"').wait, timeout=60)
        names = pool.map(lambda name: app.get_by_role("button", name=name).name(), "ABCDEFGH" * 5)
        assert "".join(names) == "ABCDEFGH" * 5
        assert not waiting.done()
        app.locator('button "H"').click()
        assert waiting.result().element.name == "click H"


def test_timeouts_are_honoured(start, private, monkeypatch):
    missing = start("tally.py", "tally").locator('button "Missing"')
    monkeypatch.setattr(private, "timeout", 0.2)
    started = time.monotonic()
    with pytest.raises(a11y.TimedOutError):
        missing.wait()
    assert 0.2 <= time.monotonic() - started < 8
    started = time.monotonic()
    with pytest.raises(a11y.NotFoundError):
        missing.read(timeout=2.5)
    assert time.monotonic() - started >= 2.5
