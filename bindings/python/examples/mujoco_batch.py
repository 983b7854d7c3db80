"""MuJoCo renders 64 environments, and a network sees them all: mujoco_batch.py [DEVICE]

Each environment is drawn into its own tile of one framebuffer. Its colour and its depth then become
two batches in one hand-over, with no copy through the CPU and no stream named.
"""

import os
import sys

if sys.platform == "linux":
    os.environ.setdefault("MUJOCO_GL", "egl")

import gpuframe as gf
import mujoco
import numpy as np
import torch

GRID, SIDE = 8, 128
WORLD = f"""<mujoco>
  <visual><global offwidth="{GRID * SIDE}" offheight="{GRID * SIDE}"/></visual>
  <worldbody>
    <light pos="1 -1 3" castshadow="false"/><camera pos="0 -2 1.2" xyaxes="1 0 0 0 0.4 1"/>
    <geom type="plane" size="2 2 0.1" rgba="0.3 0.5 0.3 1"/>
    <body pos="0 0 0.6"><freejoint/><geom type="box" size="0.3 0.2 0.1" rgba="0.9 0.3 0.1 1"/></body>
  </worldbody>
</mujoco>"""

device = sys.argv[1] if len(sys.argv) > 1 else "cuda"
model = mujoco.MjModel.from_xml_string(WORLD)
environments = [mujoco.MjData(model) for _ in range(GRID * GRID)]
for seed, data in enumerate(environments):
    data.qvel[3:] = np.random.default_rng(seed).normal(0, 4, 3)

gl = mujoco.GLContext(GRID * SIDE, GRID * SIDE)
gl.make_current()
renderer, scene = mujoco.MjrContext(model, 100), mujoco.MjvScene(model, 100)
renderer.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR  # as the depths are stored
mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, renderer)
camera, options = mujoco.MjvCamera(), mujoco.MjvOption()
camera.type, camera.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, 0
# Tiles count from the top left, and OpenGL's rows from the bottom.
corners = [(x * SIDE, y * SIDE) for y in reversed(range(GRID)) for x in range(GRID)]
tiles = [mujoco.MjrRect(x, y, SIDE, SIDE) for x, y in corners]

links = [gf.gl.link_framebuffer(device=device), gf.gl.link_framebuffer(depth=True, device=device)]
to_colors = gf.Convert(tiles=(GRID, GRID))
to_depths = gf.Convert(tiles=(GRID, GRID), channels="gray")
nn = torch.nn
policy = nn.Sequential(nn.Conv2d(4, 16, 8, 4), nn.ReLU(), nn.Flatten(), nn.Linear(16 * 31 * 31, 6))
policy = policy.to(device).requires_grad_(False)

for _ in range(10):
    for data, tile in zip(environments, tiles, strict=True):
        mujoco.mj_step(model, data, 10)
        mujoco.mjv_updateScene(
            model, data, options, None, camera, mujoco.mjtCatBit.mjCAT_ALL, scene
        )
        mujoco.mjr_render(tile, scene, renderer)
    with links[0].context.read(links) as (color, depth):
        colors, depths = torch.from_dlpack(to_colors(color)), torch.from_dlpack(to_depths(depth))
    actions = policy(torch.cat([colors, depths], 1))

# Only this check goes through the CPU.
rgb, z = np.empty((SIDE, SIDE, 3), np.uint8), np.empty((SIDE, SIDE), np.float32)
for tile, ours, our_z in zip(tiles, colors.cpu(), depths.cpu(), strict=True):
    mujoco.mjr_readPixels(rgb, z, tile, renderer)
    assert np.array_equal((ours * 255).round().permute(1, 2, 0), rgb[::-1])
    assert np.array_equal(our_z[0], z[::-1])
different = len(colors.unique(dim=0))
print(f"{different} different views, equal to MuJoCo's own readback, gave {tuple(actions.shape)}")
links[0].context.close()
renderer.free()
gl.free()
