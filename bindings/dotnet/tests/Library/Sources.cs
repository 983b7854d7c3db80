namespace GpuFrame.Tests;

internal static class Sources
{
    [Test]
    public static void AFeedKeepsOrderCountsDropsAndEnds(Device device)
    {
        var feed = new Feed(device, depth: 3);
        using Source source = feed.Source;
        Equal(source.Next(TimeSpan.Zero), null);
        for (int number = 1; number <= 5; number++)
        {
            feed.Push(Picture(5, 3, (x, y) => [number, x, y]).AsSpan(), new(Format.Rgb8, 5, 3), TimeSpan.FromSeconds(number));
        }
        using CapturedFrame third = source.Next(Timeout.InfiniteTimeSpan)!, fifth = source.Latest(TimeSpan.MaxValue)!;
        Equal((third.Timestamp.Seconds, third.Dropped, third.IsNew, third.IsWritable), (3, 2, true, false));
        Equal((fifth.Timestamp.Seconds, fifth.HasChanged, source.Dropped), (5, false, 3));
        Equal((source.Route.Api, source.Route.Device, source.Route.Read.HostCopies), ("feed", device, device.IsCuda ? 2 : 1));
        Fails(ErrorCode.ReadOnly, "can only be read", () => Ops.Invert(third));

        Equal(source.Next(TimeSpan.FromMilliseconds(1), third), null);
        feed.Dispose();
        Fails(ErrorCode.Disconnected, "no more frames", () => source.Next(TimeSpan.Zero, third));
        Near(Bytes(third), Picture(5, 3, (x, y) => [3, x, y]));
    }

    [Test]
    public static void ARouteIsLoggedUntilTheCallbackIsTakenAway()
    {
        List<(GpuFrameLogLevel, string)> heard = [];
        GpuFrameLog.SetCallback((level, message) =>
        {
            heard.Add((level, message));
            throw new InvalidOperationException();
        });
        using var feed = new Feed(Device.Cpu);
        GpuFrameLog.SetCallback(null);
        using var unheard = new Feed(Device.Cpu);
        using Source source = feed.Source, other = unheard.Source;
        Equal(heard.Single(), (GpuFrameLogLevel.Info, $"a source goes from {source.Route}"));
    }

    [Test]
    public static void DisposingEndsAnotherThreadsWait()
    {
        using var feed = new Feed(Device.Cpu);
        // A thread that starts too late meets a disposed object, and shows nothing.
        using var started = new ManualResetEventSlim();
        Task waiter = Task.Run(() => Fails(ErrorCode.Closed, "released", () =>
        {
            feed.Source.Next(TimeSpan.Zero);
            started.Set();
            feed.Source.Next(TimeSpan.FromSeconds(30));
        }));
        started.Wait();
        Thread.Sleep(500);
        feed.Source.Dispose();
        waiter.Wait();
        Throws<ObjectDisposedException>(() => feed.Source.Next(TimeSpan.Zero));
    }

    [Test]
    public static unsafe void APinnedBufferIsStampedAsItIsPushed(Device device)
    {
        byte[] buffer = GC.AllocateArray<byte>(64 * 3 * 4, pinned: true);
        Picture(64, 4, Rgb).CopyTo(buffer, 0);
        using var feed = new Feed(device);
        fixed (byte* data = buffer)
        {
            feed.Pin((nint)data, buffer.Length);
        }
        TimeSpan before = Source.Now;
        feed.Push(buffer, new(Format.Rgb8, 64, 4));
        Array.Clear(buffer);
        using CapturedFrame frame = feed.Source.Next(TimeSpan.Zero)!;
        Expect(before <= frame.Timestamp && frame.Timestamp <= Source.Now);
        Near(Bytes(frame), Picture(64, 4, Rgb));
    }
}
