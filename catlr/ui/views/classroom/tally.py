"""The host's live bars for one question. They show counts, never names."""

import html
from collections import Counter
from collections.abc import Sequence

import streamlit as st

from catlr.ui.drawing import BLUE, ORANGE
from catlr.ui.views.classroom import membership

# Translucent colours and inherited text suit both themes.
BAR_STYLE = (
    "display: flex; justify-content: space-between; gap: 1rem; margin-bottom: 0.25rem; "
    "padding: 0.1rem 0.6rem; border-radius: 0.4rem; overflow-wrap: anywhere; "
    "background: linear-gradient(to right, {color}66 {fraction:.1%}, #8882 0)"
)


@st.fragment(run_every=membership.HOST_POLL_INTERVAL)
def render_tally(question_id: str, options: Sequence[str], correct_option: str | None) -> None:
    """Render a bar for each of `options`, marking `correct_option` if it is given."""
    room = membership.sync_room().room
    counts = room.tallies.get(question_id, Counter()) if room else Counter[str]()
    vote_count = sum(counts[option] for option in options)
    bars = [
        _format_bar(option, counts[option], vote_count, option == correct_option)
        for option in options
    ]
    summary = "Waiting for the room"
    if room:  # nobody waits for a student who has left, but their vote stays
        voter_count = room.present_count + room.absent_vote_counts[question_id]
        summary = f"{vote_count} of {max(voter_count, vote_count)} voted"
    st.html(  # frontend/lesson.js reads data-count
        f'<div role="list" aria-label="Votes" data-count="{vote_count}">{"".join(bars)}</div>'
        f'<div role="status">{summary}</div>'
    )


def _format_bar(option: str, count: int, vote_count: int, is_correct: bool) -> str:
    fraction = count / max(vote_count, 1)
    style = BAR_STYLE.format(color=ORANGE if is_correct else BLUE, fraction=fraction)
    label = f"<b>✓ {html.escape(option)} (right)</b>" if is_correct else html.escape(option)
    return (
        f'<div role="listitem" style="{style}">'
        f'<span>{label}</span> <b style="flex: none">{count}</b></div>'
    )
