from scripts.document_platforms import PAGE, refreshed


def test_the_tables_are_current():
    page = PAGE.read_text(encoding="utf-8")
    assert page.count("<!-- generated: ") == 3
    assert page == refreshed(page), "run scripts/document_platforms.py"
