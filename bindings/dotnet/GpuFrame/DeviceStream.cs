namespace GpuFrame;

/// <summary>
/// A CUDA stream, or its equivalent on the CPU: a queue of work that runs in order. gpuframe remembers which streams used each
/// buffer and makes the others wait, so you can mix streams freely.
/// </summary>
public sealed unsafe class DeviceStream : IDisposable
{
    private readonly bool _isPermanent;

    /// <summary>Creates a stream, which does not synchronise with CUDA's legacy default stream.</summary>
    public DeviceStream(Device device)
        : this(device, Create(NotNull(device, nameof(device))), isPermanent: false)
    {
    }

    internal DeviceStream(Device device, nint handle, bool isPermanent)
    {
        (Device, Handle, _isPermanent) = (device, new Handle(handle), isPermanent);
    }

    /// <summary>The device that the stream runs on.</summary>
    public Device Device { get; }

    /// <summary>The <c>cudaStream_t</c>, for your own code; zero on the CPU.</summary>
    public nint Raw
    {
        get
        {
            nint raw;
            Check(gf_stream_get_raw(Handle, &raw, null));
            return raw;
        }
    }

    internal Handle Handle { get; }

    /// <summary>
    /// Wraps a <c>cudaStream_t</c> of yours. Keep it alive until the result, and the textures, views and exports that were given
    /// it, are disposed.
    /// </summary>
    public static DeviceStream FromRaw(Device device, nint stream)
    {
        nint handle;
        Check(gf_stream_from_raw(NotNull(device, nameof(device)).Handle, stream, &handle));
        return new DeviceStream(device, handle, isPermanent: false);
    }

    /// <summary>
    /// Copies pixels in host memory to an image on this stream's device. You may reuse your memory as soon as this returns. It
    /// does not wait for the transfer to end.
    /// </summary>
    /// <param name="pixels">One buffer that holds every plane.</param>
    /// <param name="length">Its length in bytes.</param>
    /// <param name="desc">How the pixels are stored in it.</param>
    /// <param name="reuse">An object to hold the result, in place of a new one.</param>
    public DeviceImage Upload(nint pixels, long length, in FrameDesc desc, DeviceImage? reuse = null)
    {
        using var view = new HostView(pixels, Unsigned(length, nameof(length)), desc);
        nint image;
        Check(gf_frame_upload(view.Handle, Handle, &image));
        return DeviceImage.Of(image, reuse);
    }

    /// <summary>
    /// Copies the pixels in an array to an image on this stream's device. You may reuse the array as soon as this returns.
    /// </summary>
    public DeviceImage Upload<T>(T[] pixels, in FrameDesc desc, DeviceImage? reuse = null)
        where T : unmanaged
    {
        fixed (T* data = NotNull(pixels, nameof(pixels)))
        {
            return Upload((nint)data, (long)HostArray.BytesOf<T>(pixels.Length, desc.Format), desc, reuse);
        }
    }

#if NET
    /// <summary>
    /// Copies the pixels in a span to an image on this stream's device. You may reuse the span as soon as this returns.
    /// </summary>
    public DeviceImage Upload(ReadOnlySpan<byte> pixels, in FrameDesc desc, DeviceImage? reuse = null)
    {
        fixed (byte* data = pixels)
        {
            return Upload((nint)data, pixels.Length, desc, reuse);
        }
    }
#endif

    /// <summary>Waits until the work queued so far is done.</summary>
    public void Synchronize() => Check(gf_stream_synchronize(Handle));

    /// <summary>Releases the stream. Its queued work still finishes. On a device's own stream it does nothing.</summary>
    public void Dispose()
    {
        if (!_isPermanent)
        {
            Handle.Dispose();
        }
    }

    /// <summary>Keep this alive until the call returns.</summary>
    internal gf_memory Memory(nint data, long length) =>
        gf_memory.New() with { data = data, len = Unsigned(length, nameof(length)), stream = Handle.Value };

    private static nint Create(Device device)
    {
        nint handle;
        Check(gf_stream_new(device.Handle, &handle));
        return handle;
    }
}
