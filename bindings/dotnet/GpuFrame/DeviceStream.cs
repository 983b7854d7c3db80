namespace GpuFrame;

/// <summary>
/// An ordered queue of work on one device. Memory remembers the streams that used it, so they can be mixed freely.
/// </summary>
public sealed unsafe class DeviceStream : IDisposable
{
    private readonly bool _isPermanent;

    /// <summary>A new stream, which does not synchronise with CUDA's legacy one.</summary>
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
    /// Borrows a <c>cudaStream_t</c>. Keep that alive until the result, and the textures, views and exports that
    /// were given it, are disposed.
    /// </summary>
    public static DeviceStream FromRaw(Device device, nint stream)
    {
        nint handle;
        Check(gf_stream_from_raw(NotNull(device, nameof(device)).Handle, stream, &handle));
        return new DeviceStream(device, handle, isPermanent: false);
    }

    /// <summary>
    /// Copies pixels in host memory to an image on this stream's device. Your memory is finished with on return, and
    /// the pixels cross the bus while the host goes on.
    /// </summary>
    /// <param name="pixels">One buffer that holds every plane.</param>
    /// <param name="length">Its length in bytes.</param>
    /// <param name="desc">What it holds.</param>
    /// <param name="reuse">An object to hold the result, in place of a new one.</param>
    public DeviceImage Upload(nint pixels, long length, in FrameDesc desc, DeviceImage? reuse = null)
    {
        using var view = new HostView(pixels, Unsigned(length, nameof(length)), desc);
        nint image;
        Check(gf_frame_upload(view.Handle, Handle, &image));
        return DeviceImage.Of(image, reuse);
    }

    /// <summary>As <see cref="Upload(nint, long, in FrameDesc, DeviceImage)"/>, from an array.</summary>
    public DeviceImage Upload<T>(T[] pixels, in FrameDesc desc, DeviceImage? reuse = null)
        where T : unmanaged
    {
        fixed (T* data = NotNull(pixels, nameof(pixels)))
        {
            return Upload((nint)data, (long)Bytes<T>(pixels.Length), desc, reuse);
        }
    }

#if NET
    /// <summary>As <see cref="Upload(nint, long, in FrameDesc, DeviceImage)"/>, from a span.</summary>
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

    /// <summary>Lets go of the stream; its work still finishes. A device's own stream stays.</summary>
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
