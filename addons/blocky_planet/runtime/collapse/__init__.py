"""The rigid bodies of blocks that edits have cut off, and the pace at which those and sand move."""
