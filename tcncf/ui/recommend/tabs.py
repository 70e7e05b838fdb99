"""The page's tabs, a function for each."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd
import streamlit as st

from tcncf import api
from tcncf.api import ListOptions, Record, Run
from tcncf.charts import lists as charts
from tcncf.core.progress import Progress, silent
from tcncf.ui import pickers, visitors, widgets
from tcncf.ui.recommend import choices, controls, lists
from tcncf.ui.widgets import plain

if TYPE_CHECKING:
    from tcncf.api.lists import Ranking, Recommender

MAX_OTHER_RUNS = 2
PREVIEWED_USERS = 3
# Up to this many user-item pairs, everyone's lists take a few seconds and need no progress bar.
QUICK_PAIRS = 30_000_000


class View(NamedTuple):
    """What is chosen above the tabs."""

    run: Run
    record: Record
    recommender: Recommender
    k: int
    options: ListOptions

    @property
    def quiet_options(self) -> ListOptions:
        """The page shows notes itself."""
        return {**self.options, "quiet": True}


def one_user(view: View) -> None:
    recommender = view.recommender
    user_id, before_test = controls.user(view.run, recommender)
    if user_id is None:
        return
    offers, person = st.columns([3, 2], gap="large")
    profile = person.container()
    if before_test:
        ranking = _ranking(view, recommender, user_id, before_test)
    else:
        with person:
            fresh = controls.picks(recommender.items, "Add what they have chosen since", "fresh")
        ranking = recommender.for_user(user_id, fresh=recommender.data.catalogue.ids[fresh], **view.quiet_options)
    held_out = recommender.held_out(user_id)
    with offers:
        widgets.section("Their list", "A reason is an item of their history whose removal lowers the score most.")
        _say_what_applies(view, before_test)
        if before_test and not held_out:
            st.caption("Nothing of this user's was held out for the test.")
        shown = lists.ranked_list(ranking, view.k, "they", held_out if before_test else ())
        table = shown.top(view.k)
        table.insert(0, "user", user_id)
        lists.download("This list", table, shown, "list")
    with profile:
        _profile(recommender, user_id, ranking)
    lists.why_these(shown, view.k, "this user")
    lists.lookup(recommender, shown, "this user")


def side_by_side(view: View, runs: list[tuple[Run, Record]]) -> None:
    others = {
        run.id: (run, record)
        for run, record in runs
        if record.data_key == view.record.data_key and run.id != view.run.id
    }
    chosen = choices.among("with", [*others, "none"], "It is not another run on the same data.")
    if not others:
        widgets.empty_state("This needs a second run on the same data.", "Train another model", "train")
        return
    user_id, before_test = controls.user(view.run, view.recommender)
    if not chosen:
        chosen = list(others)[:1]
    chosen = [run_id for run_id in chosen if run_id in others][:MAX_OTHER_RUNS]
    choices.put("with", chosen or "none")
    st.multiselect(
        "Compare with",
        others,
        format_func=lambda run_id: pickers.run_label(*others[run_id]),
        max_selections=MAX_OTHER_RUNS,
        select_all=False,
        help="One or two more runs on the same data.",
        **choices.showing("with", chosen, lambda run_ids: run_ids or "none"),
    )
    if user_id is None:
        return
    _say_what_applies(view, before_test)
    if choices.one("mute") or choices.one("fresh"):
        st.caption("Runs are compared as they were trained, with no channel muted and nothing chosen since.")

    compared = [(view.run, view.record), *(others[run_id] for run_id in chosen)]
    columns = dict(enumerate(st.columns(len(compared), gap="medium"), 1))
    rankings: dict[int, Ranking] = {}
    labels = api.labels_of({run.id: record for run, record in compared})
    for number, (run, _) in enumerate(compared, 1):
        with columns[number], widgets.errors_shown():
            st.markdown(f"**Run {number}: {plain(labels[run.id])}**")
            recommender = api.recommender(run)
            rankings[number] = _ranking(view, recommender, user_id, before_test)
            lists.notes(rankings[number].notes)
            if before_test and (held_out := recommender.held_out(user_id)):
                st.caption(lists.held_out_sentence(rankings[number], held_out, view.k))
    for number in rankings:
        with columns[number]:
            _compared_list(rankings, number, view.k)
    if len(rankings) > 1:
        _movement(rankings, view.k)


def yourself(view: View) -> None:
    recommender = view.recommender
    catalogue = recommender.data.catalogue
    form, offers = st.columns([2, 3], gap="large")
    with form:
        liked = controls.picks(recommender.items, "Items you like", "liked", suggest=True)
        attributes = controls.attributes(recommender)
    with offers:
        if not liked:
            st.info("Pick a few items you like, and your list appears here.", icon=":material/favorite:")
            return
        widgets.section("Your list", "Nothing is retrained, and nothing is stored.")
        ranking = recommender.for_newcomer(catalogue.ids[liked], attributes, **view.quiet_options)
        shown = lists.ranked_list(ranking, view.k, "you")
        lists.download("This list", shown.top(view.k), shown, "list")
    lists.why_these(shown, view.k, "you")
    lists.lookup(recommender, shown, "you")


def similar(view: View) -> None:
    recommender = view.recommender
    form, offers = st.columns([2, 3], gap="large")
    with form:
        chosen = controls.items_in_address(recommender.items, "similar")
        controls.item_search(
            recommender.items, "Item", "similar", partial(choices.put, "similar"), chosen, suggest=True
        )
    with offers:
        if not chosen:
            st.info("Pick an item, and what goes with it appears here.", icon=":material/join_inner:")
            return
        catalogue = recommender.data.catalogue
        help_ = "The list of someone who has chosen this item and nothing else."
        widgets.section(f"Goes with {plain(catalogue.titles[chosen[0]])}", help_)
        ranking = recommender.similar_to(catalogue.ids[chosen[0]], **view.quiet_options)
        shown = lists.ranked_list(ranking, view.k, chooser=None)
        lists.download("This list", shown.top(view.k), shown, "similar")


def all_users(view: View) -> None:
    recommender = view.recommender
    users = recommender.data.users
    if api.can_train_on_everything(view.record):
        _offer_everything(view)
    previewed = users.ids[:PREVIEWED_USERS]
    rankings = [recommender.for_user(user_id, **view.quiet_options) for user_id in previewed]
    lists.notes(rankings[0].notes)
    muted = controls.muted(rankings[0])
    rankings = [ranking.without(muted) for ranking in rankings]
    options: ListOptions = {**view.quiet_options, "mute": muted}

    def everyones_lists(progress: Progress = silent) -> bytes:
        return lists.as_csv(recommender.for_everyone(view.k, progress, **options), rankings[0])

    name = lists.file_name("lists", rankings[0])
    if len(users) * recommender.data.n_items <= QUICK_PAIRS:
        widgets.download("All users' lists", everyones_lists, name)
    elif st.button("Make all users' lists", icon=":material/list:"):
        with widgets.progress_bar() as progress:
            content = everyones_lists(progress)
        widgets.download("All users' lists", lambda: content, name, type="primary")

    st.caption(f"A CSV file with the top {view.k} for each of {len(users):,} users. It begins:")
    tops = {user_id: ranking.top(view.k) for user_id, ranking in zip(previewed, rankings, strict=True)}
    widgets.table(pd.concat(tops, names=["user", None]).reset_index("user"))


def _ranking(view: View, recommender: Recommender, user_id: str, before_test: bool) -> Ranking:
    if before_test:
        return recommender.for_user(user_id, before_test=True, quiet=True)
    return recommender.for_user(user_id, **view.quiet_options)


def _say_what_applies(view: View, before_test: bool) -> None:
    if before_test and view.options:
        st.caption("The evaluation view lists what the test ranked, so “Which items” does not apply.")


def _profile(recommender: Recommender, user_id: str, ranking: Ranking) -> None:
    users = recommender.data.users
    user = users.index_of(user_id)
    widgets.section(plain(users.titles[user]) if users.titled else "Who they are")
    facts = [f"{len(ranking.history):,} in their history"]
    for name, value in users.attributes.iloc[user].dropna().items():
        facts.append(f"{name}: {value:g}" if isinstance(value, float) else f"{name}: {value}")
    st.caption(plain(" · ".join(facts)))
    shares = api.taste_table(recommender.split, ranking.history)
    if shares is not None:
        widgets.chart(charts.taste(shares), "taste")
    history = api.history_table(recommender.split, user, ranking.history)
    widgets.table(history.rename(columns={"title": "History, latest first"}), height=560 if shares is None else 300)


def _compared_list(rankings: dict[int, Ranking], number: int, k: int) -> None:
    """One run's list, with each item's rank in the other runs."""
    ranking = rankings[number]
    best = ranking.best(k).tolist()
    remarks = []
    for item_id in ranking.items.ids[best]:
        ranks = {other: _rank_by_id(rankings[other], item_id) for other in rankings if other != number}
        places = [f"{rank:,} in run {other}" if rank else f"not in run {other}" for other, rank in ranks.items()]
        remarks.append(" · ".join(places))
    lists.rows(ranking, best, remarks)


def _movement(rankings: dict[int, Ranking], k: int) -> None:
    titles: dict[str, str] = {}
    for ranking in rankings.values():
        top = ranking.top(min(k, lists.EXPLAINED))
        titles.update(zip(top["id"], top["title"], strict=True))
    ranks = pd.DataFrame(index=list(titles))
    for number, ranking in rankings.items():
        ranks[f"Run {number}"] = [_rank_by_id(ranking, item_id) for item_id in titles]
    widgets.section("How items move", "Blue lines are items that every run lists. Point at one for its title.")
    widgets.chart(charts.movement(ranks.astype(float), titles, k), "movement")


def _rank_by_id(ranking: Ranking, item_id: str) -> int | None:
    """Runs that were asked different questions number their items differently."""
    if item_id not in ranking.items.ids:
        return None
    return ranking.rank(ranking.items.index_of(item_id))


def _offer_everything(view: View) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"This run never learned from the **{view.recommender.never_trained_on:,} interactions** that were held "
            "out to test it. For real use, train it again on all the data, with the same settings and epochs.",
            width="stretch",
        )
        if st.button("Train on everything", type="primary", icon=":material/all_inclusive:"):
            widgets.go("train", api.submit_on_everything(view.run, visitors.current()))
