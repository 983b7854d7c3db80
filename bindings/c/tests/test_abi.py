"""Calls every function of the header with null, stale and wrongly typed handles, and with wrong sizes."""

import ctypes
import os
import re
import subprocess
import sys
import unittest
from ctypes import byref, c_char_p, c_size_t, c_uint32, c_void_p
from pathlib import Path

PREFIX = Path(os.environ["GPUFRAME_PREFIX"])
HEADER = re.sub(r"//.*", "", (PREFIX / "include/gpuframe.h").read_text())
LIBRARY = ctypes.CDLL(str(next(PREFIX.glob("lib*/libgpuframe_c.so"))))
LIBRARY.gf_last_error.restype = c_char_p
HANDLES = re.findall(r"typedef struct (\w+) \1;", HEADER)
FUNCTIONS = {
    name: [" ".join(parameter.split()) for parameter in parameters.split(",")]
    for name, parameters in re.findall(r"^gf_status (\w+)\(([^)]*)\);", HEADER, re.MULTILINE)
}
INVALID_ARGUMENT, WRONG_TYPE, UNSUPPORTED, CLOSED = 1, 4, 9, 12


def made(function, *arguments):
    handle = c_void_p()
    assert function(*arguments, byref(handle)) == 0, LIBRARY.gf_last_error()
    return handle


def handle_type(parameter):
    kind = re.fullmatch(r"(\w+) \*\w+", parameter)
    return kind[1] if kind and kind[1] in HANDLES else None


def call(name, handle):
    """Gives `handle` for every handle, an empty struct for every other pointer, and 1 for the rest."""
    arguments = []
    for parameter in FUNCTIONS[name]:
        if handle_type(parameter):
            arguments.append(handle)
        elif parameter.startswith("const char *") and "**" not in parameter:
            arguments.append(b"x")
        elif "*" in parameter:
            arguments.append((c_size_t * 512)(256))
        else:
            arguments.append(c_size_t(0 if "_fn " in parameter else 1))
    return getattr(LIBRARY, name)(*arguments), LIBRARY.gf_last_error().decode()


class Abi(unittest.TestCase):
    def test_the_library_exports_what_the_header_declares(self):
        declared = re.findall(r"^[a-z].*\b(gf_\w+)\(", HEADER, re.MULTILINE)
        self.assertGreater(len(declared), len(FUNCTIONS))
        self.assertEqual([name for name in declared if not hasattr(LIBRARY, name)], [])

    def test_all_zeros_are_an_error_that_names_the_function(self):
        harmless = {
            "gf_release",
            "gf_image_spec_check",
            "gf_tensor_spec_check",
            "gf_set_log_callback",
        }
        for name, parameters in FUNCTIONS.items():
            with self.subTest(name):
                status = getattr(LIBRARY, name)(*[None] * len(parameters))
                self.assertEqual(status == 0, name in harmless)
                if status != 0:
                    self.assertGreater(status, 0)
                    self.assertTrue(LIBRARY.gf_last_error().startswith(f"{name}: ".encode()))

    def test_bad_handles_are_errors(self):
        device = made(LIBRARY.gf_device_cpu)
        stale = made(LIBRARY.gf_stream_new, device)
        self.assertEqual((LIBRARY.gf_release(stale), LIBRARY.gf_release(stale)), (0, CLOSED))
        # This takes the stale one's place in the table.
        stream = made(LIBRARY.gf_stream_new, device)
        pointer = ctypes.create_string_buffer(64)
        named = 0
        for name, parameters in FUNCTIONS.items():
            kinds = {handle_type(parameter) for parameter in parameters} - {None}
            if not kinds:
                continue
            wrong = stream if "gf_device" in kinds else device
            for handle in [stale, pointer, c_void_p(1), c_void_p(2**64 - 1), wrong]:
                with self.subTest(name, handle=handle):
                    status, message = call(name, handle)
                    self.assertGreater(status, 0, message)
                    named += status == (WRONG_TYPE if handle is wrong else CLOSED)
        # The others meet an empty struct first.
        self.assertGreater(named, 5 * 80)

    def test_a_device_outlives_its_release(self):
        device = made(LIBRARY.gf_device_cpu)
        self.assertEqual(LIBRARY.gf_release(device), 0)
        self.assertEqual(LIBRARY.gf_device_trim(device), 0)

    def test_a_failure_leaves_null(self):
        out = c_void_p(0x1234)
        self.assertEqual(LIBRARY.gf_device_open(b"\xff", byref(out)), INVALID_ARGUMENT)
        self.assertIsNone(out.value)
        self.assertIn(b"UTF-8", LIBRARY.gf_last_error())

    def test_a_framebuffer_takes_no_name(self):
        for kind in 2, 3:
            self.assertEqual(LIBRARY.gf_gl_link(kind, 7, None, byref(c_void_p())), INVALID_ARGUMENT)
            self.assertIn(b"framebuffer 7", LIBRARY.gf_last_error())

    def test_what_is_private_to_wpf_is_not_installed(self):
        self.assertTrue(hasattr(LIBRARY, "gf_presenter_new"))
        headers = PREFIX.glob("include/**/*.h*")
        self.assertEqual([path for path in headers if "gf_presenter" in path.read_text()], [])

    def test_the_library_stays_once_another_may_call_back(self):
        # On a thread that ends, since the C library keeps whatever a live thread has data in.
        host = """if True:
            import _ctypes, ctypes, os, sys, threading, time
            library = ctypes.CDLL(sys.argv[1])
            text = ctypes.c_char_p()
            user = threading.Thread(target=library.gf_video_get_ffmpeg, args=[ctypes.byref(text)])
            user.start()
            while len(os.listdir("/proc/self/task")) > 1:
                time.sleep(0.01)
            _ctypes.dlclose(library._handle)
            ctypes.CDLL(sys.argv[1], os.RTLD_NOLOAD)
        """
        subprocess.run([sys.executable, "-c", host, LIBRARY._name], check=True, timeout=60)

    def test_structs_of_other_sizes(self):
        spec = (c_size_t * 40)()
        for size, last, wanted in [
            (0, 0, INVALID_ARGUMENT),
            (8, 0, INVALID_ARGUMENT),
            (2**40, 0, INVALID_ARGUMENT),
            (320, 0, 0),
            (320, 1, UNSUPPORTED),
            (312, 1, 0),
        ]:
            spec[0], spec[39] = size, last
            self.assertEqual(LIBRARY.gf_tensor_spec_check(spec), wanted, size)
        # A newer caller's fields are zeroed, and nothing past its struct is touched.
        info = (c_size_t * 8)(56, *[7] * 7)
        self.assertEqual(LIBRARY.gf_format_get_info(c_uint32(1), info), 0)
        self.assertEqual((info[0], c_char_p(info[1]).value, info[6], info[7]), (56, b"gray8", 0, 7))


if __name__ == "__main__":
    unittest.main()
