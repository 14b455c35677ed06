"""The node under which a test inside the engine builds its scene. It is that test's `stage` argument."""

import textwrap

from godot import OS, GDScript, Node3D, exposed


@exposed
class Stage(Node3D):
    def _physics_process(self, delta):
        # Steps with no rest between them starve Jolt's threads, and it warns that it has run out of jobs.
        OS.delay_usec(500)

    def add(self, node, parent=None, **properties):
        for name, value in properties.items():
            assert hasattr(node, name), name
            setattr(node, name, value)
        (parent or self).add_child(node)
        return node

    async def frames(self, count=1):
        for _ in range(count):
            await self.get_tree().process_frame

    async def until(self, condition, frames=600, pause_ms=0):
        """Gives the frames waited. `pause_ms` is real time a frame, for worker threads to use."""
        for waited in range(frames):
            if condition():
                return waited
            OS.delay_msec(pause_ms) if pause_ms else None
            await self.get_tree().process_frame
        raise AssertionError(f"still not true after {frames} frames")

    def expect_error(self, pattern):
        """From now on, Godot's log must hold an error or warning that matches."""
        print(f"EXPECT {pattern}")

    def gdscript(self, source):
        script = GDScript()
        script.source_code = textwrap.dedent(source)
        assert script.reload() == 0
        return script
