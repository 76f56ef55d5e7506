"""Outline snapshots."""

pytest_plugins = "pytester"

UPDATE = "--a11y-update-snapshots"
SHARED = "--a11y-scope=worker"
WHEN_DONE = """\
window "Memo"
  textbox "Note"
  button "Delete"
  button "Crash"
  button "Work"
  text "Done"
"""
WHEN_READY = WHEN_DONE.replace("Done", "Prêt")


def outlines(project):
    folder = project.path / "outlines/test_it"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def test_an_update_writes_only_a_whole_tree_at_rest(project):
    tests = """
        def test_work(app, outline_snapshot):
            app.locator('button "Work"').click()
            outline_snapshot(app)
            outline_snapshot(app.locator('button "Work"'))
            outline_snapshot(app, "unchanged")

        def test_clock(open_memo, outline_snapshot):
            outline_snapshot(open_memo("clock"), timeout=2)

        def test_canvas(open_memo, outline_snapshot):
            outline_snapshot(open_memo("canvas"), timeout=1)
    """
    folder, as_saved = outlines(project), WHEN_DONE.replace("\n", "\r\n").encode()
    (folder / "test_work.unchanged.outline").write_bytes(as_saved)
    (folder / "test_work+2.outline").write_text("")
    result = project.run(tests, UPDATE, SHARED)
    result.assert_outcomes(passed=1, failed=2)
    result.stdout.fnmatch_lines(["E *the outline keeps changing", "E *only partly read"])
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == {
        "test_work.outline": WHEN_DONE.encode(),
        "test_work+2.outline": b'button "Work"\n',
        "test_work.unchanged.outline": as_saved,
    }


def test_a_comparison_retries_and_says_what_is_wrong(project):
    tests = """
        def test_as_saved(app, outline_snapshot):
            for name in ("bom", "crlf", "padded"):
                outline_snapshot(app, name)
            app.locator('button "Work"').click()
            outline_snapshot(app, "late")

        def test_differs(app, outline_snapshot):
            outline_snapshot(app, timeout=1)

        def test_missing(desktop, outline_snapshot):
            outline_snapshot(desktop.window("memo"))

        def test_wide(desktop, outline_snapshot):
            outline_snapshot(desktop.window("memo"))
    """
    folder = outlines(project)
    for name, content in {
        "test_as_saved.bom": WHEN_READY.encode("utf-8-sig"),
        "test_as_saved.crlf": WHEN_READY.replace("\n", "\r\n").rstrip().encode(),
        "test_as_saved.padded": ("\n" + WHEN_READY.replace("\n", " \t\n") + "\n\n").encode(),
        "test_as_saved.late": WHEN_DONE.encode(),
        "test_differs": WHEN_DONE.encode(),
        "test_wide": WHEN_READY.encode("utf-16"),
    }.items():
        (folder / f"{name}.outline").write_bytes(content)
    result = project.run(tests, SHARED)
    result.assert_outcomes(passed=1, failed=3)
    result.stdout.fnmatch_lines(
        [
            *("E *differs from *test_differs.outline", 'E *-  text "Done"', 'E *+  text "Prêt"'),
            *(
                "E *test_missing.outline is missing",
                f"E *{UPDATE}*",
                "E *test_wide.outline is not UTF-8",
            ),
        ]
    )
    assert not (folder / "test_missing.outline").exists()
