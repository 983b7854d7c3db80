"""Takes an ID3D11Texture2D as a model's input and as a GpuMat: d3d11_to_tensor.py [DEVICE]"""

import ctypes
import sys

import gpuframe as gf

assert sys.platform == "win32", "Direct3D is only on Windows"


def create_texture(device: int, width: int, height: int, bgra: bytes) -> ctypes.c_void_p:
    """Stands for your own texture, from an engine, a decoder or a capture library."""
    pointer = ctypes.c_void_p
    methods = ctypes.cast(device, ctypes.POINTER(ctypes.POINTER(pointer)))[0]
    create = ctypes.WINFUNCTYPE(ctypes.HRESULT, pointer, pointer, pointer, pointer)(methods[5])
    b8g8r8a8, shader_resource = 87, 8
    desc = (ctypes.c_uint * 11)(width, height, 1, 1, b8g8r8a8, 1, 0, 0, shader_resource, 0, 0)
    data = (pointer * 2)(ctypes.cast(ctypes.c_char_p(bgra), pointer), 4 * width)
    texture = pointer()
    create(device, desc, data, ctypes.byref(texture))
    return texture


device = gf.Device(sys.argv[1] if len(sys.argv) > 1 else "cuda")
direct3d = gf.d3d11.create_device(device)
resource = create_texture(direct3d.handle, 1366, 768, bytes([30, 20, 10, 255]) * 1366 * 768)

texture = gf.d3d11.link(resource, device=device)  # once
print(texture.route)

tensor = texture.to_tensor(size=(640, 640), fit="letterbox", dtype="float16")
print(tensor)  # for torch.from_dlpack

image = texture.to_image("bgr8")
with image.export() as memory:
    # For cv2.cuda.createGpuMatFromCudaMemory(height, width, cv2.CV_8UC3, address, pitch).
    print(image, f"at {memory.address:#x}, with a pitch of {memory.pitch}")
print("its first pixel is", image.numpy()[0, 0])
texture.close()
