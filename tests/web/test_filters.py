import pytest

from xpviz.web.templatetags.xpviz import with_code


@pytest.mark.parametrize(
    ("advice", "html"),
    [
        ("Run `helm history`, then `a`.", "Run <code>helm history</code>, then <code>a</code>."),
        ("Set `<b>` on <i>.", "Set <code>&lt;b&gt;</code> on &lt;i&gt;."),
        ("One ` here\nand one ` there", "One ` here\nand one ` there"),
    ],
)
def test_backticks_become_code_and_all_else_stays_text(advice, html):
    assert with_code(advice) == html
