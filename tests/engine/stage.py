"""The root node of the tests that run inside the engine. It is their `stage` argument."""

import importlib
import inspect
import textwrap
import traceback

from godot import OS, GDScript, Node3D, exposed, printerr


@exposed
class Stage(Node3D):
    async def _ready(self):
        module, name = OS.get_cmdline_user_args()
        await self.get_tree().process_frame
        try:
            result = getattr(importlib.import_module(f".{module}", __package__), name)(self)
            if inspect.iscoroutine(result):
                await result
        except BaseException as error:
            failure = traceback.TracebackException.from_exception(error, capture_locals=True, limit=-3)
            printerr("".join(line[:1500] for line in failure.format()))
            self.get_tree().quit(1)
        else:
            print(f"PASSED {name}")
            self.get_tree().quit()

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
