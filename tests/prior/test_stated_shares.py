import pytest

from tabsense.prior.stated_shares import mean_shares, take_shares

RULES = 'Conditions for class "yes":\n- off > 0.45 (strength 2)\n- yes > 20%'


@pytest.mark.parametrize(
    "lines",
    [
        'Likely shares: "no" 92%, "yes" 8%',
        "**Likely shares:** yes: 8 %; no: 92 %.",
        "## Likely shares of the rows:\n\n- “yes” = 0.08\n- “no” = 0.92",
        "Likely shares: yes (8,0%)",
        'Likely shares: "no" 50%, "yes" 50%\nLikely shares: "no" ~92% and "yes" ~8%',
    ],
)
def test_shares_are_read_and_leave_the_rules_alone(lines):
    for text in (f"{lines}\n{RULES}", f"{RULES}\n{lines}"):
        rest, shares = take_shares(text, ["no", "yes"])
        assert (rest.strip(), shares) == (RULES, pytest.approx((0.92, 0.08)))


def test_classes_that_are_numbers_or_hold_commas():
    assert take_shares('Likely shares: "0" 70%, "1" 30%', ["0", "1"])[1] == pytest.approx((0.7, 0.3))
    assert take_shares("Likely shares: 1 30%, 0 70%", ["0", "1"])[1] == pytest.approx((0.7, 0.3))
    assert take_shares('Likely shares: "a, b" 25%, "<=50K" 75%', ["<=50K", "a, b"])[1] == (0.75, 0.25)


@pytest.mark.parametrize("line", ["", 'Likely shares: "no" NUMBER%', "Likely shares: no 90%, yes 80%"])
def test_missing_or_impossible_shares_are_passed_over(line):
    assert take_shares(f"{line}\n{RULES}", ["no", "yes"])[1] == ()


def test_replies_without_shares_do_not_dilute_the_others():
    assert mean_shares([(0.9, 0.1), (), (0.9, 0.1)]) == pytest.approx((0.9, 0.1))
