"""Tables that tell something of a block from the words of its name, so that they fit mods' blocks too."""

from collections.abc import Iterable


def words_of(name: str) -> set[str]:
    return set(name.rpartition(":")[2].split("_"))


class Clues:
    """Lines of an answer and its clues. The first line with a word of the name decides.

    Words that are joined by + must all be there. A clue that begins with = is the whole name.
    """

    def __init__(self, lines: Iterable[tuple[str, str]]) -> None:
        self._by_word: dict[str, list[tuple[int, set[str], str]]] = {}
        for rank, (answer, clues) in enumerate(lines):
            for clue in clues.split():
                words = clue.split("+")
                self._by_word.setdefault(words[0], []).append((rank, set(words), answer))

    def answer(self, name: str) -> str:
        """Empty if the name has no clue."""
        words = words_of(name) | {f"={name}"}
        lines = (line for word in words for line in self._by_word.get(word, ()))
        return min(((rank, answer) for rank, clue, answer in lines if clue <= words), default=(0, ""))[1]
