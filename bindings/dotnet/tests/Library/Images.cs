using System.Runtime.InteropServices;

namespace GpuFrame.Tests;

internal static class Images
{
    [Test]
    public static void PaddedRowsArriveFromArraysSpansAndPointers(Device device)
    {
        var desc = new FrameDesc(Format.Rgb8, 13, 7) { Pitch = 48 };
        byte[] padded = Picture(16, 7, (x, y) => x < 13 ? Rgb(x, y) : [0xEE, 0xEE, 0xEE]);
        nint memory = Marshal.AllocHGlobal(padded.Length);
        Marshal.Copy(padded, 0, memory, padded.Length);
        DeviceImage[] images =
            [device.Stream.Upload(padded, desc), device.Stream.Upload(padded.AsSpan(), desc), device.Stream.Upload(memory, padded.Length, desc)];
        Array.Clear(padded);
        Marshal.FreeHGlobal(memory);
        foreach (DeviceImage image in images)
        {
            Equal((image.Device, image.Width, image.Height, image.Format, image.IsWritable), (device, 13, 7, Format.Rgb8, true));
            byte[] bytes = new byte[13 * 7 * 3];
            image.CopyTo(bytes.AsSpan());
            Near(bytes, Picture(13, 7, Rgb));
        }
    }

    [Test]
    public static void RandomCropsTurnsAndFlipsMatchTheFormula(Device device)
    {
        var random = new Random(26);
        using var result = new DeviceImage();
        for (int round = 0; round < 40; round++)
        {
            int width = random.Next(1, 50), height = random.Next(1, 50), left = random.Next(width), top = random.Next(height);
            var crop = new FrameRect(left, top, random.Next(1, width - left + 1), random.Next(1, height - top + 1));
            bool turns = random.Next(2) == 0, mirrors = random.Next(2) == 0;
            using DeviceImage image = RgbImage(device, width, height);
            var spec = new ImageSpec(Format.Bgra8)
            {
                Crop = crop,
                Rotation = turns ? FrameRotation.Cw90 : FrameRotation.None,
                Flip = mirrors ? Flip.Horizontal : Flip.None,
            };
            var (across, down) = turns ? (crop.Height, crop.Width) : (crop.Width, crop.Height);
            (int X, int Y) From(int x, int y)
            {
                x = mirrors ? across - 1 - x : x;
                return turns ? (left + y, top + crop.Height - 1 - x) : (left + x, top + y);
            }
            Expect(image.ToImage(spec, result) == result);
            Near(Bytes(result), Picture(across, down, (x, y) => [.. Rgb(From(x, y).X, From(x, y).Y).Reverse(), 255]));
            Equal(result.Transform.MapPoint(0.5, 0.5), (From(0, 0).X + 0.5, From(0, 0).Y + 0.5));
        }
    }

    [Test]
    public static void ADescriptionsTagsAreFollowed(Device device)
    {
        // Y, U and V of 120, 90 and 170, with the standards' answers.
        byte[] nv12 = [120, 120, 120, 120, 0, 0, 90, 170];
        var desc = new FrameDesc(Format.Nv12, 2, 2) { StoredRows = 3, Visible = new(1, 0, 1, 1) };
        foreach (var (matrix, range, rgb) in new[]
        {
            (YuvMatrix.Bt709, YuvRange.Limited, new byte[] { 196, 107, 41 }),
            (YuvMatrix.Bt601, YuvRange.Full, [179, 103, 53]),
        })
        {
            using DeviceImage image = device.Stream.Upload(nv12, desc with { Color = new() { Matrix = matrix, Range = range } });
            Equal((image.Desc.Color.Matrix, image.Desc.Color.Range), (matrix, range));
            Near(Bytes(image.ToImage(Format.Rgb8)), rgb, steps: 1);
        }
        var twelveBits = new FrameDesc(Format.Gray16, 1, 2) { Color = new() { Bits = 12 }, Orientation = FrameOrientation.BottomUp };
        Near(Bytes(device.Stream.Upload<ushort>([4095, 1365], twelveBits).ToImage(Format.Gray8)), [85, 255]);
    }

    [Test]
    public static void ALetterboxIsPaddedAsTold(Device device)
    {
        using var target = new DeviceImage(device, new FrameDesc(Format.Rgb8, 5, 7));
        FrameTransform transform = target.CopyFrom(RgbImage(device, 5, 3), new ImageSpec { Fit = Fit.Letterbox, Pad = (0, 9, 200) });
        Equal(transform.Content, new FrameRect(0, 2, 5, 3));
        Near(Bytes(target), Picture(5, 7, (x, y) => y is >= 2 and < 5 ? Rgb(x, y - 2) : [0, 9, 200]));
    }

    [Test]
    public static void OperationsChangeACropInPlace(Device device)
    {
        (Action<DeviceFrame> Run, Func<int[], int[]> Model)[] operations =
        [
            (Ops.Invert, c => [.. c.Select(value => 255 - value)]),
            (Ops.SwapRb, c => [c[2], c[1], c[0]]),
            (Ops.Gray, c => [.. Enumerable.Repeat((int)Math.Round(0.299 * c[0] + 0.587 * c[1] + 0.114 * c[2]), 3)]),
            (frame => Ops.Threshold(frame, 60), c => [.. c.Select(value => value > 60 ? 255 : 0)]),
        ];
        using var stream = new DeviceStream(device);
        foreach (var (run, model) in operations)
        {
            using DeviceImage image = RgbImage(device, 19, 11);
            using DeviceFrame part = image.Crop(new(3, 2, 16, 9)).On(stream);
            Equal(part.StoredRect, new FrameRect(3, 2, 16, 9));
            run(part);
            Near(Bytes(image), Picture(19, 11, (x, y) => x >= 3 && y >= 2 ? model(Rgb(x, y)) : Rgb(x, y)), steps: 1);
        }
    }

    [Test]
    public static void OperationsSeeAStep(Device device)
    {
        DeviceImage Step() => device.Stream.Upload(Picture(9, 1, (x, _) => [x < 4 ? 20 : 70]), new FrameDesc(Format.Gray8, 9, 1));
        byte[] After(Action<DeviceFrame> operation)
        {
            using DeviceImage image = Step();
            operation(image);
            return Bytes(image);
        }
        Histogram first = Ops.Histogram(RgbImage(device, 5, 3)), levels = Ops.Histogram(Step(), first);
        Equal((levels, levels.OtsuLevel, levels.Counts[20], levels.Counts[70], levels.Counts.Sum()), (first, 20, 4, 5, 9));
        Near(After(Ops.Otsu), [0, 0, 0, 0, 255, 255, 255, 255, 255]);
        Near(After(Ops.Sobel), [0, 0, 0, 200, 200, 0, 0, 0, 0]);
        Near(After(frame => Ops.Blur(frame, 1)), [20, 20, 23, 35, 55, 67, 70, 70, 70], steps: 1);
    }

    [Test]
    public static void AnExportsPointerIsThePicturesTopLeftOrIsRefused(Device device)
    {
        using DeviceImage image = RgbImage(device, 21, 5);
        using FrameExport whole = image.Export(null), part = image.Crop(new(5, 2, 9, 3)).Export(null);
        Equal((part.Pointer - whole.Pointer, part.GetPlane(0).Pointer), (2 * whole.Pitch + 5 * 3, whole.Pointer));
        using var flipped = new DeviceImage(device, new FrameDesc(Format.Rgb8, 4, 4) { Orientation = FrameOrientation.BottomUp });
        using FrameExport stored = flipped.Export(null);
        Fails(ErrorCode.WrongType, "GetPlane(0)", () => _ = stored.Pointer);
        Expect(stored.GetPlane(0).Pointer != 0);
    }

    [Test]
    public static void ATransformMovesToTheDesktopOnce()
    {
        using DeviceImage image = RgbImage(Device.Cpu, 8, 4).ToImage(new ImageSpec { Width = 4, Height = 2 });
        // Only a screen's frames have a place on the desktop, so this one is given one where the C ABI keeps it.
        FrameTransform transform = image.Transform;
        Span<int> words = MemoryMarshal.Cast<FrameTransform, int>(new Span<FrameTransform>(ref transform));
        (words[16], words[17]) = (-1920, 30);
        Equal((transform.MapPoint(1, 1), transform.ToDesktop().ToDesktop().MapPoint(1, 1)), ((2, 2), (-1918, 32)));
    }

    [Test]
    public static void AnExportsPointerAndPitchLeadToThePixels(Device device)
    {
        using DeviceImage image = RgbImage(device, 21, 5);
        using var stream = new DeviceStream(device);
        using DeviceStream borrowed = device.IsCuda ? DeviceStream.FromRaw(device, stream.Raw) : stream;
        using (FrameExport export = image.Export(borrowed, writes: true))
        {
            Equal((export.Stream, export.Stream != 0, export.PlaneCount), (stream.Raw, device.IsCuda, 1));
            Throws<ArgumentOutOfRangeException>(() => export.GetPlane(1), "1 planes");
            // As the user's own DLL would, from the third row on.
            var rest = new FrameDesc(Format.Rgb8, 21, 3) { Pitch = export.Pitch };
            using var view = DeviceFrame.FromPointer(borrowed, export.Pointer + (nint)(2 * export.Pitch), 3 * export.Pitch, rest);
            Ops.SwapRb(view);
        }
        Near(Bytes(image), Picture(21, 5, (x, y) => y < 2 ? Rgb(x, y) : [.. Rgb(x, y).Reverse()]));

        using var nv12 = new DeviceImage(device, new FrameDesc(Format.Nv12, 6, 4) { Pitch = 32 });
        using FrameExport planes = nv12.Export(null);
        Equal((planes.GetPlane(1).Pointer - planes.Pointer, planes.GetPlane(1).Pitch), (4 * 32, 32));
    }
}
