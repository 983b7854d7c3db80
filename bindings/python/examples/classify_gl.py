"""Draws photographs with OpenGL, and classifies them with ResNet-18 without leaving the GPU.

Beside each class it prints that of the same file through Pillow. It needs torch, timm and moderngl.
"""

import argparse
import sys
from typing import Any

import gpuframe as gf
import moderngl
import timm
import torch
from PIL import Image

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("photographs", nargs="+")
parser.add_argument("--device", default="cuda")
parser.add_argument("--weights", help="the model's safetensors, in place of a download")
args = parser.parse_args()

local = {"pretrained_cfg_overlay": {"file": args.weights}} if args.weights else {}
model = timm.create_model("resnet18.a1_in1k", pretrained=True, **local).to(args.device).eval()
config = timm.data.resolve_model_data_config(model)
with_pillow = timm.data.create_transform(**config)
name_of = timm.data.ImageNetInfo().index_to_description
prepare = gf.Convert(size=224, filter="bicubic", mean=config["mean"], std=config["std"])

backend: dict[str, Any] = {} if sys.platform == "win32" else {"backend": "egl"}
gl = moderngl.create_context(standalone=True, **backend)
vertex = """#version 330
out vec2 at;
void main() { at = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2; gl_Position = vec4(at * 2 - 1, 0, 1); }"""
fragment = """#version 330
uniform sampler2D photo; in vec2 at; out vec4 color;
void main() { color = texture(photo, vec2(at.x, 1 - at.y)); }"""
triangle = gl.vertex_array(gl.program(vertex_shader=vertex, fragment_shader=fragment), [])

for path in args.photographs:
    photo = Image.open(path).convert("RGB")
    scene = gl.texture(photo.size, 4)
    gl.framebuffer(scene).use()
    gl.texture(photo.size, 3, photo.tobytes()).use()
    triangle.render(vertices=3)

    side = round(min(photo.size) * config["crop_pct"])
    middle = (photo.width - side) // 2, (photo.height - side) // 2, side, side
    with gf.gl.link(scene, device=args.device) as texture, texture.read() as frame:
        x, route = torch.from_dlpack(prepare.run(frame.crop(middle))), texture.route
    with torch.no_grad():
        ours, pillow = model(torch.cat([x, with_pillow(photo)[None].to(x)])).argmax(1).tolist()
    print(path, route, name_of(ours), name_of(pillow), sep="\t")
