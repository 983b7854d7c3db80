namespace GpuFrame;

/// <summary>
/// A picture on a device, with its format and size. It is an image, a source's frame, a texture on loan, or a view of your own
/// memory. Work on it is queued on a stream, and does not wait for the GPU.
/// </summary>
/// <remarks>
/// Any thread may use it. A call that would write pixels while another thread's call reads or writes them fails as
/// <see cref="ErrorCode.Busy"/>.
/// </remarks>
public unsafe class DeviceFrame : IDisposable
{
    internal DeviceFrame() => Require64Bits();

    /// <summary>The device that holds the pixels.</summary>
    public Device Device => Device.Of(Info.device);

    /// <summary>The picture's width, upright and cropped.</summary>
    public int Width => (int)Info.width;

    /// <summary>The picture's height, upright and cropped.</summary>
    public int Height => (int)Info.height;

    /// <summary>How pixels are stored.</summary>
    public Format Format => Info.format;

    /// <summary>Whether the pixels can be changed. A source's frames cannot, nor can a texture that is lent for reading.</summary>
    public bool IsWritable => Info.is_writable != 0;

    /// <summary>The stored pixels that the picture covers, within the planes that an export gives.</summary>
    public FrameRect StoredRect => FrameRect.Of(Info.stored_rect);

    /// <summary>Describes how the pixels are stored. It leaves out the pitches, which <see cref="Export"/> gives.</summary>
    public FrameDesc Desc
    {
        get
        {
            var desc = gf_frame_desc.New();
            Check(gf_frame_get_desc(Handle, &desc));
            return new FrameDesc(desc.format, (int)desc.width, (int)desc.height)
            {
                Visible = FrameRect.Of(desc.visible),
                Color = FrameColor.Of(desc.color),
                Orientation = desc.orientation,
            };
        }
    }

    internal Handle Handle { get; } = new();

    private gf_frame_info Info
    {
        get
        {
            var info = gf_frame_info.New();
            Check(gf_frame_get_info(Handle, &info));
            return info;
        }
    }

    /// <summary>
    /// Wraps one buffer of yours that holds every plane, without copying it. Keep the buffer allocated and pinned until the view
    /// and its crops and exports are disposed. On a GPU, free it with <c>cudaFree</c>, or in order on the stream.
    /// </summary>
    /// <param name="stream">
    /// Says which device the memory is on. Our work waits for what is queued here, and what you queue later waits for ours.
    /// </param>
    /// <param name="pixels">A device pointer, or for the CPU's stream, a host pointer.</param>
    /// <param name="length">The size of the buffer in bytes.</param>
    /// <param name="desc">How the pixels are stored in it.</param>
    /// <param name="reuse">An object to hold the result, in place of a new one.</param>
    public static DeviceFrame FromPointer(
        DeviceStream stream, nint pixels, long length, in FrameDesc desc, DeviceFrame? reuse = null) =>
        Of(View(NotNull(stream, nameof(stream)).Memory(pixels, length), desc), reuse, keep: stream);

    /// <summary>
    /// Wraps separate planes, each with a pointer and a pitch in bytes, as <see cref="FromPointer"/> does one buffer.
    /// </summary>
    public static DeviceFrame FromPlanes(
        DeviceStream stream, IReadOnlyList<(nint Pointer, long Pitch)> planes, in FrameDesc desc, DeviceFrame? reuse = null)
    {
        int count = CheckPlanes(NotNull(planes, nameof(planes)).Count, nameof(planes));
        nint* pointers = stackalloc nint[count];
        ulong* pitches = stackalloc ulong[count];
        for (int index = 0; index < count; index++)
        {
            pointers[index] = planes[index].Pointer;
            pitches[index] = Unsigned(planes[index].Pitch, nameof(planes));
        }
        gf_memory memory = NotNull(stream, nameof(stream)).Memory(0, 0);
        gf_frame_desc native = desc.ToNative();
        nint view;
        Check(gf_frame_from_planes(&memory, pointers, pitches, (ulong)count, &native, &view));
        return Of(view, reuse, keep: stream);
    }

    /// <summary>
    /// Wraps 2D CUDA arrays of yours, one for each plane. While the frame lives, use the arrays only on
    /// <paramref name="stream"/>. Make the frame once and keep it, because it holds their texture and surface objects.
    /// </summary>
    public static DeviceFrame FromArrays(DeviceStream stream, nint[] arrays, in FrameDesc desc)
    {
        gf_frame_desc native = desc.ToNative();
        nint view;
        fixed (nint* items = NotNull(arrays, nameof(arrays)))
        {
            Check(gf_frame_from_arrays(NotNull(stream, nameof(stream)).Handle, items, (ulong)arrays.Length, &native, &view));
        }
        return Of(view, null);
    }

    /// <summary>
    /// Makes an empty object. Pass it as a call's <c>reuse</c> argument to receive the result without an allocation.
    /// </summary>
    public static DeviceFrame Empty() => new();

    /// <summary>
    /// Returns a view of a part of the picture, given in upright coordinates. The transforms of results still map back to the
    /// whole picture.
    /// </summary>
    public DeviceFrame Crop(FrameRect rect, DeviceFrame? reuse = null)
    {
        gf_rect native = rect.ToNative();
        nint view;
        Check(gf_frame_crop(Handle, &native, &view));
        return Of(view, reuse);
    }

    /// <summary>Returns a view of the same pixels with another colour description. No pixel is changed.</summary>
    public DeviceFrame WithColor(in FrameColor color, DeviceFrame? reuse = null)
    {
        gf_color native = color.ToNative();
        nint view;
        Check(gf_frame_with_color(Handle, &native, &view));
        return Of(view, reuse);
    }

    /// <summary>Returns a view of the same pixels with another orientation. Any crop is undone.</summary>
    public DeviceFrame WithOrientation(FrameOrientation orientation, DeviceFrame? reuse = null)
    {
        nint view;
        Check(gf_frame_with_orientation(Handle, orientation, &view));
        return Of(view, reuse);
    }

    /// <summary>
    /// Returns the stream that work on the frame would run on now. For a texture on loan, that is the stream of the hand-over.
    /// You must dispose the result.
    /// </summary>
    public DeviceStream GetStream()
    {
        nint stream;
        Check(gf_frame_get_stream(Handle, &stream));
        return new DeviceStream(Device, stream, isPermanent: false);
    }

    /// <summary>Returns a view of the same pixels whose work runs on <paramref name="stream"/>.</summary>
    public DeviceFrame On(DeviceStream stream, DeviceFrame? reuse = null)
    {
        nint view;
        Check(gf_frame_on(Handle, NotNull(stream, nameof(stream)).Handle, &view));
        return Of(view, reuse);
    }

    /// <summary>
    /// Converts the frame to an upright image on the same device. You can pass a plain <see cref="GpuFrame.Format"/> as the spec.
    /// </summary>
    public DeviceImage ToImage(in ImageSpec spec = default, DeviceImage? reuse = null)
    {
        gf_image_spec native = spec.ToNative();
        nint image;
        Check(gf_frame_to_image(Handle, &native, &image));
        GC.KeepAlive(spec.Stream);
        return DeviceImage.Of(image, reuse);
    }

    /// <summary>Converts the frame to a tensor on the same device, with one item, or one for each tile.</summary>
    public DeviceTensor ToTensor(in TensorSpec spec = default, DeviceTensor? reuse = null)
    {
        nint frame = Handle.Value;
        return DeviceTensor.Convert(&frame, 1, spec, reuse, keep: this);
    }

    /// <summary>
    /// Converts <paramref name="source"/> into this frame, which keeps its format and size. Returns the transform back to the
    /// source's coordinates.
    /// </summary>
    public FrameTransform CopyFrom(DeviceFrame source, in ImageSpec spec = default)
    {
        gf_image_spec native = spec.ToNative();
        gf_transform transform;
        Check(gf_frame_copy_from(Handle, NotNull(source, nameof(source)).Handle, &native, &transform));
        GC.KeepAlive(spec.Stream);
        return new FrameTransform(transform);
    }

    /// <summary>
    /// Writes a tensor that was made with <paramref name="spec"/> back into the pixels, undoing the normalisation, the resize,
    /// the rotation and the crop.
    /// </summary>
    public void CopyFrom(DeviceTensor source, in TensorSpec spec)
    {
        gf_tensor_spec native = spec.ToNative();
        Check(gf_frame_copy_from_tensor(Handle, NotNull(source, nameof(source)).Handle, &native));
        GC.KeepAlive(spec.Stream);
    }

    /// <summary>
    /// Copies the picture to <paramref name="length"/> bytes of host memory, and blocks until it is there. The copy is upright
    /// and in the frame's own format, plane after plane, with no padding.
    /// </summary>
    public void CopyTo(nint target, long length) =>
        Check(gf_frame_copy_to_host(Handle, target, Unsigned(length, nameof(length))));

    /// <summary>
    /// Copies the contents to an array, as <see cref="CopyTo(nint, long)"/> does to a pointer, and blocks until they are there.
    /// </summary>
    public void CopyTo<T>(T[] target)
        where T : unmanaged
    {
        fixed (T* data = NotNull(target, nameof(target)))
        {
            CopyTo((nint)data, (long)HostArray.BytesOf<T>(target.Length, Format));
        }
    }

#if NET
    /// <summary>
    /// Copies the contents to a span, as <see cref="CopyTo(nint, long)"/> does to a pointer, and blocks until they are there.
    /// </summary>
    public void CopyTo(Span<byte> target)
    {
        fixed (byte* data = target)
        {
            CopyTo((nint)data, target.Length);
        }
    }
#endif

    /// <summary>Starts copying the pixels, as they are stored, to host memory, and returns without waiting.</summary>
    public FrameDownload Download()
    {
        nint download;
        Check(gf_frame_download(Handle, &download));
        return new FrameDownload(download);
    }

    /// <summary>
    /// Writes the upright picture to a .png or a .jpg file, and blocks until it is written. A file that is there is replaced only if
    /// all goes well.
    /// </summary>
    public void Save(string path)
    {
        fixed (byte* text = Utf8(path, nameof(path)))
        {
            Check(gf_frame_save(Handle, text));
        }
    }

    /// <summary>
    /// Returns the CUDA texture and surface objects of a frame that is in CUDA arrays or in gpuframe's own memory. Hold an
    /// <see cref="Export"/> while your kernel uses them.
    /// </summary>
    public TextureObjects GetTextureObjects()
    {
        gf_texture_objects objects;
        Check(gf_frame_get_texture_objects(Handle, &objects));
        return new TextureObjects(objects);
    }

    /// <summary>Gives your own CUDA code the address of the memory, until the result is disposed.</summary>
    /// <param name="consumer">The stream that your code will queue its work on; null for CUDA's legacy default stream.</param>
    /// <param name="writes">Whether that work changes the pixels.</param>
    public FrameExport Export(DeviceStream? consumer, bool writes = false)
    {
        nint stream = consumer?.Raw ?? 0, export;
        var planes = gf_planes.New();
        Check(gf_frame_export(Handle, consumer?.Handle ?? Handle.Null, Flag(writes), &planes, &export));
        return new FrameExport(export, planes, stream);
    }

    /// <summary>Releases the frame. Its memory is reused only once queued work, views and exports are done with it.</summary>
    public void Dispose()
    {
        Handle.Dispose();
        GC.SuppressFinalize(this);
    }

    internal static nint View(gf_memory memory, in FrameDesc desc)
    {
        gf_frame_desc native = desc.ToNative();
        nint view;
        Check(gf_frame_from_memory(&memory, &native, &view));
        return view;
    }

    internal static DeviceFrame Of(nint handle, DeviceFrame? reuse, object? keep = null)
    {
        GC.KeepAlive(keep);
        reuse ??= new DeviceFrame();
        reuse.Handle.Replace(handle);
        return reuse;
    }

    private static int CheckPlanes(int count, string name) =>
        count <= 3 ? count : throw new ArgumentException($"There are {count}; a frame has at most 3 planes.", name);
}
