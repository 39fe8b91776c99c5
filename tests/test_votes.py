import pytest

from narravid.evaluation.votes import agreement, cuts, lowest_cut, majority, share


@pytest.mark.parametrize(
    ("votes", "winner"), [("a", "a"), ("aba", "a"), ("ab", None), ("aabbc", None), ("aabc", "a")]
)
def test_the_commonest_vote_wins_and_a_tie_has_no_winner(votes, winner):
    assert majority(votes) == winner


def test_alpha_follows_krippendorffs_formula_with_missing_votes():
    # The coincidences are aa 3, bb 2, ab 1 and ba 1. A lone vote pairs with none.
    found = agreement(["aaa", "bb", "ab", "b"])
    assert found.items == 3
    assert found.percent == pytest.approx(100 * 5 / 7)
    assert found.alpha == pytest.approx(1 - (7 - 1) * 2 / (2 * 4 * 3))


def test_agreement_needs_two_raters_and_alpha_two_verdicts():
    assert agreement(["a", "b"]) is None
    assert (agreement(["aa", "aa"]).percent, agreement(["aa", "aa"]).alpha) == (100, None)
    assert agreement(["aa", "bb"]).alpha == 1
    assert agreement(["ab", "ab"]).alpha < 0


def test_a_share_of_none_still_has_an_interval():
    found = share(list("abcdefghij"), [False] * 10)
    assert (found.count, found.percent) == (0, 0)
    assert found.interval == pytest.approx((0, 27.75), abs=0.01)  # Wilson's


def test_items_that_go_together_in_a_video_widen_the_interval():
    holds = [True] * 50 + [False] * 50
    apart = share([str(n) for n in range(100)], holds).interval
    together = share([str(n // 25) for n in range(100)], holds).interval
    assert apart == pytest.approx((40, 60), abs=1.5)
    assert together[0] <= 25
    assert together[1] >= 75


def test_the_threshold_is_the_lowest_that_reaches_the_precision():
    scores = [n / 40 + 0.001 for n in range(40)]
    rising = cuts(scores, [score > 0.5 for score in scores])
    assert [(cut.threshold, cut.kept) for cut in (rising[0], rising[-1])] == [(0, 40), (0.75, 10)]
    assert (lowest_cut(rising, 80).threshold, lowest_cut(rising, 80).kept) == (0.37, 25)
    assert lowest_cut(rising, 100).threshold == 0.5


def test_a_few_good_items_at_the_top_make_no_threshold():
    scores = [n / 40 for n in range(40)]
    assert lowest_cut(cuts(scores, [score > 0.9 for score in scores]), 80) is None
