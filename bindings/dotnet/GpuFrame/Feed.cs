namespace GpuFrame;

/// <summary>
/// The giving end of a <see cref="GpuFrame.Source"/>, for the buffers of any camera's SDK. Uploads run on a stream of their
/// own, so they overlap the work on earlier frames.
/// </summary>
public sealed unsafe class Feed : IDisposable
{
    private readonly Handle _handle;

    /// <summary>A feed whose frames wait on <paramref name="device"/>, up to <paramref name="depth"/> of them; a further one pushes out the oldest.</summary>
    public Feed(Device device, int depth = 3)
    {
        nint source, feed;
        Check(gf_feed_new(NotNull(device, nameof(device)).Handle, Unsigned(depth, nameof(depth)), &source, &feed));
        (Source, _handle) = (new Source(source), new Handle(feed));
    }

    /// <summary>The taking end, which is yours to dispose too.</summary>
    public Source Source { get; }

    /// <summary>Copies pixels in host memory, and is done with that memory on return.</summary>
    /// <param name="pixels">One buffer that holds every plane.</param>
    /// <param name="length">Its length in bytes.</param>
    /// <param name="desc">What it holds.</param>
    /// <param name="timestamp">When it was taken; by default, <see cref="Source.Now"/>.</param>
    public void Push(nint pixels, long length, in FrameDesc desc, TimeSpan? timestamp = null)
    {
        ulong time = Nanoseconds(timestamp.GetValueOrDefault(), nameof(timestamp));
        using var view = new HostView(pixels, Unsigned(length, nameof(length)), desc);
        Check(gf_feed_push(_handle, view.Handle, timestamp.HasValue ? &time : null));
    }

    /// <summary>As <see cref="Push(nint, long, in FrameDesc, TimeSpan?)"/>, from an array.</summary>
    public void Push<T>(T[] pixels, in FrameDesc desc, TimeSpan? timestamp = null)
        where T : unmanaged
    {
        fixed (T* data = NotNull(pixels, nameof(pixels)))
        {
            Push((nint)data, (long)Bytes<T>(pixels.Length), desc, timestamp);
        }
    }

#if NET
    /// <summary>As <see cref="Push(nint, long, in FrameDesc, TimeSpan?)"/>, from a span.</summary>
    public void Push(ReadOnlySpan<byte> pixels, in FrameDesc desc, TimeSpan? timestamp = null)
    {
        fixed (byte* data = pixels)
        {
            Push((nint)data, pixels.Length, desc, timestamp);
        }
    }
#endif

    /// <summary>
    /// Pins one of an SDK's own buffers, which must stay allocated until the feed is disposed. A frame in it is then pushed with
    /// no copy on the host.
    /// </summary>
    public void Pin(nint buffer, long length) => Check(gf_feed_pin(_handle, buffer, Unsigned(length, nameof(length))));

    /// <summary>Ends the source: once the waiting frames are taken, it fails as <see cref="ErrorCode.Disconnected"/>.</summary>
    public void Dispose() => _handle.Dispose();
}
