using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;

namespace GpuFrame;

/// <summary>
/// Takes frames that you push, such as the buffers of a camera's SDK, and gives them out through a <see cref="GpuFrame.Source"/>.
/// Uploads run on a stream of their own, so they overlap the work on earlier frames.
/// </summary>
public sealed unsafe class Feed : IDisposable
{
    private static readonly Filler s_fill = Fill;

    // The native call runs the callback on the thread that made it.
    [ThreadStatic]
    private static (Action<nint, long>? Fill, ExceptionDispatchInfo? Thrown) t_push;

    private readonly Handle _handle;

    /// <summary>
    /// Creates a feed. Up to <paramref name="depth"/> frames wait on <paramref name="device"/>, and a further one pushes out the
    /// oldest.
    /// </summary>
    public Feed(Device device, int depth = 3)
    {
        nint source, feed;
        Check(gf_feed_new(NotNull(device, nameof(device)).Handle, Unsigned(depth, nameof(depth)), &source, &feed));
        (Source, _handle) = (new Source(source), new Handle(feed));
    }

    /// <summary>Creates a feed whose frames wait on <paramref name="device"/>, as the options say.</summary>
    public Feed(Device device, in FeedOptions options)
    {
        gf_feed_options native = options.ToNative();
        nint source, feed;
        Check(gf_feed_new_with(NotNull(device, nameof(device)).Handle, &native, &source, &feed));
        (Source, _handle) = (new Source(source), new Handle(feed));
    }

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    private delegate ErrorCode Filler(nint user, nint data, ulong length);

    /// <summary>The source from which the pushed frames are taken. You must dispose it as well as the feed.</summary>
    public Source Source { get; }

    /// <summary>Copies pixels in host memory into the feed. You may reuse that memory as soon as this returns.</summary>
    /// <param name="pixels">One buffer that holds every plane.</param>
    /// <param name="length">Its length in bytes.</param>
    /// <param name="desc">How the pixels are stored in it.</param>
    /// <param name="timestamp">When it was taken; by default, <see cref="Source.Now"/>.</param>
    public void Push(nint pixels, long length, in FrameDesc desc, TimeSpan? timestamp = null)
    {
        ulong time = Nanoseconds(timestamp.GetValueOrDefault(), nameof(timestamp));
        using var view = new HostView(pixels, Unsigned(length, nameof(length)), desc);
        Check(gf_feed_push(_handle, view.Handle, timestamp.HasValue ? &time : null));
    }

    /// <summary>Copies the pixels in an array into the feed. You may reuse the array as soon as this returns.</summary>
    public void Push<T>(T[] pixels, in FrameDesc desc, TimeSpan? timestamp = null)
        where T : unmanaged
    {
        fixed (T* data = NotNull(pixels, nameof(pixels)))
        {
            Push((nint)data, (long)HostArray.BytesOf<T>(pixels.Length, desc.Format), desc, timestamp);
        }
    }

#if NET
    /// <summary>Copies the pixels in a span into the feed. You may reuse the span as soon as this returns.</summary>
    public void Push(ReadOnlySpan<byte> pixels, in FrameDesc desc, TimeSpan? timestamp = null)
    {
        fixed (byte* data = pixels)
        {
            Push((nint)data, pixels.Length, desc, timestamp);
        }
    }
#endif

    /// <summary>
    /// Calls <paramref name="fill"/> with the address and length of a pinned buffer to write a frame into, and uploads that. This
    /// saves a copy for SDKs that write where they are told. If <paramref name="fill"/> throws, nothing is pushed.
    /// </summary>
    public void PushWith(in FrameDesc desc, Action<nint, long> fill, TimeSpan? timestamp = null)
    {
        ulong time = Nanoseconds(timestamp.GetValueOrDefault(), nameof(timestamp));
        gf_frame_desc native = desc.ToNative();
        var outer = t_push;
        t_push = (NotNull(fill, nameof(fill)), null);
        try
        {
            nint callback = Marshal.GetFunctionPointerForDelegate(s_fill);
            ErrorCode status = gf_feed_push_with(_handle, &native, timestamp.HasValue ? &time : null, callback, 0);
            t_push.Thrown?.Throw();
            Check(status);
        }
        finally
        {
            t_push = outer;
        }
    }

    /// <summary>
    /// Pushes a frame that is already on the feed's device. A source's whole frame is not copied, and keeps its timestamp unless
    /// you give one. Any other frame is copied on the device.
    /// </summary>
    public void Forward(DeviceFrame frame, TimeSpan? timestamp = null)
    {
        ulong time = Nanoseconds(timestamp.GetValueOrDefault(), nameof(timestamp));
        Check(gf_feed_forward(_handle, NotNull(frame, nameof(frame)).Handle, timestamp.HasValue ? &time : null));
    }

    /// <summary>
    /// Waits up to <paramref name="timeout"/> until there is room for a frame, and returns whether there is. Only a blocking feed
    /// ever has to wait.
    /// </summary>
    public bool WaitForRoom(TimeSpan timeout)
    {
        byte hasRoom;
        Check(gf_feed_wait_for_room(_handle, TimeoutOf(timeout, nameof(timeout)), &hasRoom));
        return hasRoom != 0;
    }

    /// <summary>
    /// Pins one of an SDK's own buffers, which must stay allocated until the feed is disposed. A frame in it is then pushed with
    /// no copy on the host.
    /// </summary>
    public void Pin(nint buffer, long length) => Check(gf_feed_pin(_handle, buffer, Unsigned(length, nameof(length))));

    /// <summary>
    /// Says that there are no more frames. Once the waiting ones are taken, <see cref="Source.Frames"/> ends, and other calls
    /// fail as <see cref="ErrorCode.EndOfStream"/>.
    /// </summary>
    public void Finish() => Check(gf_feed_finish(_handle));

    /// <summary>Ends the source with this error, such as your SDK's report of an unplugged camera.</summary>
    public void End(ErrorCode code, string message)
    {
        fixed (byte* text = Utf8(message, nameof(message)))
        {
            Check(gf_feed_end(_handle, code, text));
        }
    }

    /// <summary>
    /// Ends the source, unless it has ended: once the waiting frames are taken, it fails as <see cref="ErrorCode.Disconnected"/>.
    /// Another thread's wait to push ends as <see cref="ErrorCode.Closed"/>.
    /// </summary>
    public void Dispose() => _handle.DisposeNow();

    private static ErrorCode Fill(nint user, nint data, ulong length)
    {
        try
        {
            t_push.Fill!(data, (long)length);
            return ErrorCode.Ok;
        }
        catch (Exception error)
        {
            // An exception must not cross the C ABI.
            t_push.Thrown = ExceptionDispatchInfo.Capture(error);
            return ErrorCode.InvalidArgument;
        }
    }
}
