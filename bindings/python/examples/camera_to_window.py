"""Shows a camera through a CUDA function of your own: camera_to_window.py [SOURCE]

It needs NVRTC, which `pip install nvidia-cuda-nvrtc-cu12` gives. Escape ends it.
"""

import sys

import gpuframe as gf

SOURCE = """
float4 emboss(float4 c, gf::Neighbors at, float gain) {
    float4 d = at(-1, -1);
    float edge = 0.5f + gain * (c.x + c.y + c.z - d.x - d.y - d.z);
    return at.x < at.width / 2 ? c : float4{edge, edge, edge, 1};
}
"""

name = sys.argv[1] if len(sys.argv) > 1 else "camera"
with gf.Source(name) as camera, gf.Window("emboss") as window:
    emboss = gf.Kernel(SOURCE, "emboss", device=camera.device)
    for frame in camera:
        image = frame.to_image("rgba8")
        emboss.apply(image, 1.5)
        window.show(image)
        if not window.is_open or window.next_key() == "escape":
            break
