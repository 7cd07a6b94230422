"""Homework: write the neuron yourself. The code runs in the browser, never on the server."""

from catlr.ui.navigation import render_page
from catlr.ui.views.homework import render_homework

render_page("homework", "Write the neuron yourself", render_homework)
