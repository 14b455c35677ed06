"""What a scene's cover comes to. The editor's tests compare it with what this script prints in a game."""

import json
import os

from addons.blocky_planet.nodes.cover_evaluator import CoverEvaluator
from godot import Node, Vector3, exposed, load


def bake_of(cover_map):
    baked = cover_map.baked
    return {name: list(column) for name, column in baked.columns.items() if name != "material"} | {
        "materials": [baked.materials[index] for index in baked.columns["material"]],
        "counts": dict(baked.stage_counts),
        "fingerprint": baked.fingerprint,
    }


def answer_of(point):
    return [*point["position"], *point["muzzle"], point["score"]] if point else []


@exposed
class CoverAnswers(Node):
    async def _ready(self):
        results = []
        for path, questions in json.loads(os.environ["QUESTIONS"]):
            scene = load(path).instantiate()
            self.add_child(scene)
            cover_map, evaluator, answers = scene.find_child("CoverMap"), CoverEvaluator(), []
            scene.add_child(evaluator)
            for _ in range(3):
                await self.get_tree().process_frame
            while cover_map.is_busy():
                await self.get_tree().process_frame
            for query, npc, threat in questions:
                evaluator.query, evaluator.global_position = load(query), Vector3(*npc)
                cover_map.ensure(Vector3(*npc), evaluator.query.max_distance)
                answers.append(answer_of(evaluator.find_cover(Vector3(*threat))))
            cover_map.bake()
            results.append([bake_of(cover_map), answers])
            scene.free()
        print(f"> {json.dumps(results)}")
        self.get_tree().quit()
