using System.Runtime.CompilerServices;

namespace GpuFrame.Tests;

internal static class Lifetimes
{
    [Test]
    public static void AFrameLoopAllocatesNothingOnEitherSide(Device device)
    {
        byte[] pixels = Picture(33, 17, Rgb);
        var desc = new FrameDesc(Format.Rgb8, 33, 17);
        var spec = new TensorSpec(16, 16, Fit.Letterbox) { Mean = [0.5f, 0.5f, 0.5f], Pad = (0, 0, 0) };
        using var feed = new Feed(device);
        using var captured = new CapturedFrame();
        using DeviceImage uploaded = new(), converted = new();
        using var part = DeviceFrame.Empty();
        using var tensor = new DeviceTensor();
        DeviceFrame[] batch = [part, captured];
        void Frame()
        {
            feed.Push(pixels, desc);
            feed.Source.Next(TimeSpan.Zero, captured)!.ToImage(Format.Bgra8, converted);
            Ops.Invert(device.Stream.Upload(pixels.AsSpan(), desc, uploaded).Crop(new(1, 1, 9, converted.Height - 2), part));
            converted.CopyFrom(part).MapPoint(1, 2);
            DeviceTensor.FromFrames(batch, spec, tensor);
            using FrameExport export = converted.Export(converted.Device.Stream);
            device.Stream.Synchronize();
        }
        Equal(Allocated(Frame), 0);
        DeviceStats before = device.Stats;
        Allocated(Frame);
        Equal(device.Stats.Allocations, before.Allocations);
        Expect(device.Stats.Launches > before.Launches);
    }

    [Test]
    public static void FinalisersGiveMemoryBack(Device device)
    {
        long Grown()
        {
            long before = device.Stats.Allocations;
            Abandon(device);
            return device.Stats.Allocations - before;
        }
        Grown();
        GC.Collect();
        GC.WaitForPendingFinalizers();
        Equal(Grown(), 0);
        GC.Collect();
        GC.WaitForPendingFinalizers();
        device.Trim();
        Expect(Grown() >= 8);
    }

    [Test]
    public static void ViewsAndExportsOutliveTheirImage(Device device)
    {
        var desc = new FrameDesc(Format.Rgb8, 9, 4);
        DeviceImage image = RgbImage(device, 9, 4), exported = RgbImage(device, 9, 4);
        using DeviceFrame view = image.Crop(new(2, 1, 3, 2));
        FrameExport export = exported.Export(device.Stream);
        exported.Dispose();
        // These blank images would be given any memory that had gone back to the pool.
        device.Stream.Upload(new byte[108], desc, image).Dispose();
        using DeviceImage next = new(device, desc), another = new(device, desc);
        desc.Pitch = export.Pitch;
        using (var raw = DeviceFrame.FromPointer(device.Stream, export.Pointer, 3 * export.Pitch + 27, desc))
        {
            Near(Bytes(raw), Picture(9, 4, Rgb));
        }
        export.Dispose();
        export.Dispose();
        Near(Bytes(view), Picture(3, 2, (x, y) => Rgb(x + 2, y + 1)));
        Near(Bytes(next), new byte[108]);
    }

    [Test]
    public static void ReuseAndDisposalMayRaceWithUse(Device device)
    {
        var desc = new FrameDesc(Format.Gray8, 31, 7);
        for (int round = 0; round < 20; round++)
        {
            DeviceImage image = device.Stream.Upload(new byte[217], desc);
            int uploads = 0;
            Task Until(Action work) => Task.Run(() => Throws<ObjectDisposedException>(() =>
            {
                while (true)
                {
                    try
                    {
                        work();
                    }
                    catch (GpuFrameException error) when (error.Code == ErrorCode.Closed)
                    {
                    }
                }
            }));
            Task writer = Until(() => device.Stream.Upload(Enumerable.Repeat((byte)Interlocked.Increment(ref uploads), 217).ToArray(), desc, image));
            Task reader = Until(() => Equal(Bytes(image).Distinct().Count(), 1));
            SpinWait.SpinUntil(() => Volatile.Read(ref uploads) > 20 || writer.IsCompleted);
            image.Dispose();
            Task.WaitAll(writer, reader);
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void Abandon(Device device) =>
        GC.KeepAlive(Enumerable.Range(0, 8).Select(_ => new DeviceImage(device, new FrameDesc(Format.Rgba8, 611, 397))).ToArray());
}
