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
    assert messages[-1].startswith("Likewise for 17 others: key3, key4")


def test_a_notebook_shows_markup_as_text():
    html = findings_table([GRAVE])._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<script>" not in html
    assert "mathjax_ignore" in html
