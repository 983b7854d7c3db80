"""Draws with ModernGL, and takes the texture as a model's input: gl_to_tensor.py [DEVICE]"""

import sys
from typing import Any

import gpuframe as gf
import moderngl

device = sys.argv[1] if len(sys.argv) > 1 else "cuda"
backend: dict[str, Any] = {} if sys.platform == "win32" else {"backend": "egl"}
gl = moderngl.create_context(standalone=True, **backend)
scene = gl.texture((1920, 1080), 4)
framebuffer = gl.framebuffer(scene)

texture = gf.gl.link(scene, device=device)  # once
print(texture.route)

for frame in range(3):
    framebuffer.clear(frame / 2, 0.5, 0.25, 1.0)
    tensor = texture.to_tensor(size=(640, 640), fit="letterbox", dtype="float16")
    # A model takes torch.from_dlpack(tensor). numpy() downloads it, only to print it.
    print(tensor, tensor.numpy()[0, :, 320, 320])

print("its middle is", tensor.transform.map_points([320, 320]), "in the texture")
