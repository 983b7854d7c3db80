using System.IO;
using System.Runtime.InteropServices;

namespace GpuFrame.Tests;

/// <summary>Direct3D's own calls make the resources and read them, by their places in the interfaces' tables.</summary>
internal static unsafe class Links
{
    private const int Width = 37, Height = 23;

    private static int[] Bgra(int x, int y) => [.. Rgb(x, y).Reverse(), 200 + y];

    private static nint Method(nint item, int place) => (*(nint**)item)[place];

    private static nint Texture11(nint d3d, byte[]? pixels)
    {
        const uint Bgra8 = 87, Staging = 3, ShaderResource = 8, CpuRead = 0x20000;
        uint[] desc = pixels is null
            ? [Width, Height, 1, 1, Bgra8, 1, 0, Staging, 0, CpuRead, 0]
            : [Width, Height, 1, 1, Bgra8, 1, 0, 0, ShaderResource, 0, 0];
        nint texture;
        fixed (void* description = desc, data = pixels)
        {
            nint* first = stackalloc nint[] { (nint)data, 4 * Width };
            var create = (delegate* unmanaged<nint, void*, void*, nint*, int>)Method(d3d, 5);
            Equal(create(d3d, description, pixels is null ? null : first, &texture), 0);
        }
        return texture;
    }

    private static byte[] Read11(nint d3d, nint texture)
    {
        nint context, staging = Texture11(d3d, null);
        nint* mapped = stackalloc nint[2];
        ((delegate* unmanaged<nint, nint*, void>)Method(d3d, 40))(d3d, &context);
        ((delegate* unmanaged<nint, nint, nint, void>)Method(context, 47))(context, staging, texture);
        Equal(((delegate* unmanaged<nint, nint, uint, uint, uint, nint*, int>)Method(context, 14))(context, staging, 0, 1, 0, mapped), 0);
        byte[] pixels = Rows(mapped[0], (int)mapped[1]);
        ((delegate* unmanaged<nint, nint, uint, void>)Method(context, 15))(context, staging, 0);
        Marshal.Release(staging);
        Marshal.Release(context);
        return pixels;
    }

    private static byte[] Rows(nint start, int pitch) =>
        [.. Enumerable.Range(0, Height).SelectMany(y => new Span<byte>((void*)(start + y * pitch), 4 * Width).ToArray())];

    [Test]
    public static void ADirect3D11TextureIsReadEditedAndWritten(Device device)
    {
        nint d3d = device.CreateD3D11Device(), raw = Texture11(d3d, Picture(Width, Height, Bgra));
        using var texture = LinkedTexture.LinkD3D11(raw, new() { Device = device });
        Equal((texture.Device, texture.Width, texture.Height, texture.Format), (device, Width, Height, Format.Bgra8));
        Equal((texture.Route.Api, texture.Route.Read.HostCopies, texture.IsWritable), ("d3d11", device.IsCuda ? 0 : 1, true));
        using DeviceImage image = texture.ToImage(Format.Rgb8);
        Near(Bytes(image), Picture(Width, Height, Rgb));
        byte[] elements = new byte[Width * Height * 3];
        using DeviceTensor tensor = texture.ToTensor(new TensorSpec { DType = DType.U8, Layout = Layout.Hwc });
        tensor.CopyTo(elements);
        Near(elements, Picture(Width, Height, Rgb));

        using var stream = new DeviceStream(device);
        texture.SetStream(stream);
        Loan loan = texture.Edit(Format.Rgb8);
        DeviceFrame kept = loan.Frame.Crop(new(0, 0, 10, Height));
        using (loan)
        {
            Fails(ErrorCode.Busy, "loan", () => texture.Read());
            Ops.SwapRb(kept);
        }
        loan.Dispose();
        Fails(ErrorCode.Closed, "loan", () => Ops.Invert(kept));
        Throws<ObjectDisposedException>(() => _ = loan.Frame, "has ended");
        Near(Read11(d3d, raw), Picture(Width, Height, (x, y) => x < 10 ? [.. Rgb(x, y), 200 + y] : Bgra(x, y)));

        Equal(Allocated(() =>
        {
            using Loan each = texture.Write();
            each.Frame.CopyFrom(image);
        }), 0);
        Near(Read11(d3d, raw), Picture(Width, Height, (x, y) => [.. Rgb(x, y).Reverse(), 255]));

        nint other = Texture11(d3d, Picture(Width, Height, (x, y) => [y, x, 9, 255]));
        texture.Retarget(other);
        using (Loan reading = texture.Read())
        using (FrameExport export = reading.Frame.Export(stream))
        {
            Equal((reading.Frame.IsWritable, export.GetPlane(0).Array != 0), (false, device.IsCuda));
            Near(Bytes(reading.Frame), Picture(Width, Height, (x, y) => [y, x, 9, 255]));
        }
        // A link that is disposed inside its loan still lets go.
        texture.Edit();
        texture.Dispose();
        Equal((Marshal.Release(raw), Marshal.Release(other)), (0, 0));
        Marshal.Release(d3d);
    }

    [Test]
    public static void AnAbandonedCopyIsNotWrittenBackAndASpecIsFollowed(Device device)
    {
        nint d3d = device.CreateD3D11Device(), raw = Texture11(d3d, Picture(Width, Height, Bgra));
        using var texture = LinkedTexture.LinkD3D11(raw, new() { Device = device });
        using (Loan loan = texture.Edit(Format.Rgb8))
        {
            Ops.Invert(loan.Frame);
            loan.Abandon();
        }
        Near(Read11(d3d, raw), Picture(Width, Height, Bgra));

        static void GiveUp(DeviceFrame frame)
        {
            Ops.Invert(frame);
            throw new TimeoutException("gave up");
        }
        Throws<TimeoutException>(() => texture.Edit(Format.Rgb8, GiveUp));
        Throws<TimeoutException>(() => texture.Write(Format.Rgb8, GiveUp));
        Near(Read11(d3d, raw), Picture(Width, Height, Bgra));

        FrameTransform transform = texture.CopyFrom(RgbImage(device, Width, 3), new ImageSpec { Fit = Fit.Letterbox });
        Equal(transform.Content, new FrameRect(0, 10, Width, 3));
        Near(Bytes(texture.ToImage(Format.Rgb8)), Picture(Width, Height, (x, y) => y is >= 10 and < 13 ? Rgb(x, y - 10) : [114, 114, 114]));
        Marshal.Release(raw);
        Marshal.Release(d3d);
    }

    [Test]
    public static void TheManualsCallOfYourOwnDllRuns(Device device)
    {
        void MyFilter(nint pointer, long pitch, int width, int height, nint stream)
        {
            Equal(stream, device.Stream.Raw);
            var desc = new FrameDesc(Format.Bgr8, width, height) { Pitch = pitch };
            using var frame = DeviceFrame.FromPointer(device.Stream, pointer, pitch * (height - 1) + 3 * width, desc);
            Ops.SwapRb(frame);
        }
        nint d3d = device.CreateD3D11Device(), raw = Texture11(d3d, Picture(Width, Height, Bgra));
        using var texture = LinkedTexture.LinkD3D11(raw, new() { Device = device });
        texture.Edit(Format.Bgr8, frame =>
        {
            using FrameExport pixels = frame.Export(device.Stream, writes: true);
            MyFilter(pixels.Pointer, pixels.Pitch, frame.Width, frame.Height, pixels.Stream);
        });
        Near(Read11(d3d, raw), Picture(Width, Height, (x, y) => [.. Rgb(x, y), 200 + y]));
        Marshal.Release(raw);
        Marshal.Release(d3d);

        string manual = File.ReadAllText(InCheckout("docs/dotnet.md"));
        string own = File.ReadAllText(InCheckout("bindings/dotnet/tests/Wpf/Links.cs"));
        foreach (string line in manual.Split("```csharp").Single(block => block.Contains("MyFilter")).Split("```")[0].Split('\n'))
        {
            Expect(own.Contains(line.Split("//")[0].Trim(), StringComparison.Ordinal), $"this test runs {line}");
        }
    }

    [Test]
    public static void ADirect3D9SurfaceIsWrittenAndLetGo(Device device)
    {
        const uint Argb = 21, Hal = 1, HardwareAndThreads = 0x44, Discard = 1;
        Equal(Direct3DCreate9Ex(32, out nint api), 0);
        uint* presenting = stackalloc uint[] { 1, 1, 0, 1, 0, 0, Discard, 0, 0, 0, 1, 0, 0, 0, 0, 0 };
        nint d3d, surface;
        var create = (delegate* unmanaged<nint, uint, uint, nint, uint, uint*, nint, nint*, int>)Method(api, 20);
        Equal(create(api, 0, Hal, GetDesktopWindow(), HardwareAndThreads, presenting, 0, &d3d), 0);
        var offscreen = (delegate* unmanaged<nint, uint, uint, uint, uint, nint*, nint, int>)Method(d3d, 36);
        Equal(offscreen(d3d, Width, Height, Argb, 0, &surface, 0), 0);

        using var texture = LinkedTexture.LinkD3D9(surface, new() { Device = device });
        texture.CopyFrom(device.Stream.Upload(Picture(Width, Height, (x, y) => [.. Rgb(x, y), 200 + y]), new(Format.Rgba8, Width, Height)));
        nint* locked = stackalloc nint[2];
        Equal(((delegate* unmanaged<nint, nint*, nint, uint, int>)Method(surface, 13))(surface, locked, 0, 0), 0);
        Near(Rows(locked[1], (int)locked[0]), Picture(Width, Height, Bgra));
        Equal(((delegate* unmanaged<nint, int>)Method(surface, 14))(surface), 0);

        using Context context = texture.GetContext();
        context.BeforeReset();
        Fails(ErrorCode.InvalidResource, "retarget", () => texture.ToImage());
        texture.Retarget(surface);
        Near(Bytes(texture.ToImage(Format.Rgb8)), Picture(Width, Height, Rgb));
        context.Close();
        Fails(ErrorCode.Closed, "closed", () => texture.ToImage());
        Equal((Marshal.Release(surface), Marshal.Release(d3d), Marshal.Release(api)), (0, 0, 0));
    }

    [DllImport("d3d9")]
    private static extern int Direct3DCreate9Ex(uint version, out nint api);

    [DllImport("user32")]
    private static extern nint GetDesktopWindow();
}
