from balance.findings import Finding, findings_table, grouped, tally

MANY = [Finding("warning", "unused", f"key{n}", f"key{n} is unused.") for n in range(20)]
GRAVE = Finding("error", "broken", "<b>", "<script>x</script> costs $5 or $6.")


def test_the_gravest_come_first_and_are_counted():
    table = findings_table([*MANY, GRAVE, GRAVE])
    assert table["code"].tolist() == ["broken"] + ["unused"] * 20
    assert tally(table) == "1 error and 20 warnings"
    assert tally(findings_table([])) == "no findings"


def test_repeats_are_summed_up():
    messages = grouped(findings_table([*MANY, GRAVE]))["message"].tolist()
    assert len(messages) == 5
    assert messages[-1].startswith("The same for 17 others: key3, key4")


def test_of_many_long_subjects_only_one_is_named():
    long = [Finding("info", "hand", f"{'card + ' * 7}{n}", "It wins.") for n in range(20)]
    assert grouped(findings_table(long))["problem"].iloc[-1].endswith("card + 3 and 16 more.")


def test_a_notebook_shows_markup_as_text():
    html = findings_table([GRAVE])._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<script>" not in html
    assert "mathjax_ignore" in html


def test_a_notebook_lays_out_the_parts_and_hides_no_finding():
    parts = {"reason": "The well is dry.", "fix": "Dig 2 more.", "changes": {"井.count": 3.0}}
    short = Finding("error", "short", "h", "St. Mary Hospital lacks water.", **parts)
    html = findings_table([*MANY, short])._repr_html_()
    assert "<b>St. Mary Hospital lacks water.</b> The well is dry." in html
    assert "<code>.replace({&#34;井.count&#34;: 3})</code>" in html
    assert all(finding.problem in html for finding in MANY)
