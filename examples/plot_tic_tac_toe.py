"""
Finding the rules of tic-tac-toe
================================

Did x win? No single square says so, but eight patterns of three squares do.
:class:`~sklearn_bayes_hd.CompressedInteractionLogistic` considers every such pattern,
and ``top_patterns`` lists those that matter.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

from sklearn_bayes_hd import CompressedInteractionLogistic

FULL_SIZE = False

# %%
# Every final board
# -----------------
# Play out all games in which x moves first.

GRID = np.arange(9).reshape(3, 3)
LINES = [*GRID, *GRID.T, GRID.diagonal(), np.fliplr(GRID).diagonal()]
SQUARES = [column + row for row in "123" for column in "abc"]


def has_won(board, player):
    return any(board[i] == board[j] == board[k] == player for i, j, k in LINES)


playing, finished = {"." * 9}, set()
for player in "xoxoxoxox":
    boards = {
        board[:i] + player + board[i + 1 :]
        for board in playing
        for i in range(9)
        if board[i] == "."
    }
    playing = {board for board in boards if "." in board and not has_won(board, player)}
    finished |= boards - playing

X = pd.DataFrame(map(list, sorted(finished)), columns=SQUARES)
y = np.array([has_won(board, "x") for board in sorted(finished)])
X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, random_state=0)
print(f"{len(finished)} boards, of which {len(y)} are for training")

# %%
# Orders and scores
# -----------------
# Single squares go a long way, as they reveal who moved last. They cannot tell a draw
# from a win on the last move.

for order in [1, 2, 3, 4, 9] if FULL_SIZE else [1, 3]:
    model = CompressedInteractionLogistic(order, random_state=0).fit(X, y)
    print(
        f"order {order}: {model.n_patterns_} patterns in {model.n_groups_} groups, "
        f"accuracy {model.score(X_test, y_test):.3f}, "
        f"log loss {log_loss(y_test, model.predict_proba(X_test)):.3f}"
    )
    if order == 3:
        top = pd.DataFrame(model.top_patterns(10))

# %%
# The largest effects
# -------------------
# The eight winning lines stand far above all other patterns of up to three squares.
# A line always wins, so the data set no upper limit to its effect. The chains wander
# among those large values, and one may explain a line by smaller patterns.
# The ``r_hat`` column shows where they disagree.

print(top.astype({"n_patterns": int}).round(2).to_string(index=False))

figure, axes = plt.subplots(2, 5, figsize=(8, 3.8), layout="constrained")
figure.get_layout_engine().set(wspace=0.15)
for ax, pattern, effect in zip(axes.flat, top["pattern"], top["effect"], strict=True):
    for square, mark in pattern.items():
        row, column = divmod(SQUARES.index(square), 3)
        ax.text(column + 0.5, row + 0.5, mark, size=22, ha="center", va="center")
    ax.hlines([1, 2], 0, 3, color="0.7")
    ax.vlines([1, 2], 0, 3, color="0.7")
    ax.set(xlim=(0, 3), ylim=(3, 0), aspect=1, title=f"effect {effect:+.2f}")
    ax.set_axis_off()

plt.show()
