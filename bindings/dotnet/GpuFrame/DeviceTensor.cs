namespace GpuFrame;

/// <summary>A tensor on a device, such as a model's input. It either owns dense elements, or is a view.</summary>
public sealed unsafe class DeviceTensor : IDisposable
{
    private const int MaxBatch = 1024;

    /// <summary>
    /// Makes an empty object. Pass it as a call's <c>reuse</c> argument to receive the result without an allocation.
    /// </summary>
    public DeviceTensor() => Require64Bits();

    /// <summary>Creates a tensor of zeros, with one to four axes.</summary>
    public DeviceTensor(Device device, DType dtype, IReadOnlyList<int> shape)
    {
        gf_tensor_desc desc = Describe(dtype, shape);
        nint tensor;
        Check(gf_tensor_zeros(NotNull(device, nameof(device)).Handle, &desc, &tensor));
        Handle.Replace(tensor);
    }

    /// <summary>The device that holds the elements.</summary>
    public Device Device => Device.Of(Info.device);

    /// <summary>The elements' type.</summary>
    public DType DType => Info.dtype;

    /// <summary>The number of axes.</summary>
    public int Rank => (int)Info.ndim;

    internal Handle Handle { get; } = new();

    private gf_tensor_info Info
    {
        get
        {
            var info = gf_tensor_info.New();
            Check(gf_tensor_get_info(Handle, &info));
            return info;
        }
    }

    /// <summary>Converts frames of any formats and sizes to one tensor on their device, in one launch.</summary>
    public static DeviceTensor FromFrames(IReadOnlyList<DeviceFrame> frames, in TensorSpec spec, DeviceTensor? reuse = null)
    {
        int count = CountOf(frames);
        nint* handles = stackalloc nint[count];
        CopyHandles(frames, handles, count);
        return Convert(handles, count, spec, reuse, keep: frames);
    }

    /// <summary>
    /// Wraps dense memory of yours without copying it, such as an inference engine's input or output. Keep the memory as you
    /// would for <see cref="DeviceFrame.FromPointer"/>.
    /// </summary>
    public static DeviceTensor FromPointer(
        DeviceStream stream, nint elements, long length, DType dtype, IReadOnlyList<int> shape, DeviceTensor? reuse = null)
    {
        gf_memory memory = NotNull(stream, nameof(stream)).Memory(elements, length);
        gf_tensor_desc desc = Describe(dtype, shape);
        nint tensor;
        Check(gf_tensor_from_memory(&memory, &desc, &tensor));
        GC.KeepAlive(stream);
        return Of(tensor, reuse);
    }

    /// <summary>
    /// Copies dense elements to a tensor on <paramref name="device"/>. You may reuse the array as soon as this returns.
    /// </summary>
    public static DeviceTensor Upload<T>(Device device, T[] elements, DType dtype, IReadOnlyList<int> shape, DeviceTensor? reuse = null)
        where T : unmanaged
    {
        gf_tensor_desc desc = Describe(dtype, shape);
        nint tensor;
        fixed (T* data = NotNull(elements, nameof(elements)))
        {
            Check(gf_tensor_upload(NotNull(device, nameof(device)).Handle, &desc, (nint)data, HostArray.BytesOf<T>(elements.Length, dtype), &tensor));
        }
        return Of(tensor, reuse);
    }

    /// <summary>
    /// Returns a view with another shape, to slice or permute a tensor that gpuframe allocated. The strides and the offset count
    /// elements.
    /// </summary>
    public DeviceTensor ViewAs(IReadOnlyList<int> shape, IReadOnlyList<long>? strides = null, long offset = 0, DeviceTensor? reuse = null)
    {
        gf_tensor_desc desc = Describe(DType, shape) with { offset = Unsigned(offset, nameof(offset)), has_strides = Flag(strides is not null) };
        if (strides is not null && strides.Count != shape.Count)
        {
            throw new ArgumentException($"There are {strides.Count}; give one for each of {shape.Count} axes.", nameof(strides));
        }
        for (int axis = 0; axis < Math.Min(strides?.Count ?? 0, 4); axis++)
        {
            desc.strides[axis] = strides![axis];
        }
        nint view;
        Check(gf_tensor_view_as(Handle, &desc, &view));
        return Of(view, reuse);
    }

    /// <summary>Returns the number of elements along an axis.</summary>
    public int GetLength(int axis)
    {
        gf_tensor_info info = InfoWith(axis);
        return checked((int)info.shape[axis]);
    }

    /// <summary>Returns the step along an axis, in elements.</summary>
    public long GetStride(int axis)
    {
        gf_tensor_info info = InfoWith(axis);
        return info.strides[axis];
    }

    /// <summary>
    /// Returns the transform from the tensor's coordinates back to those of frame <paramref name="index"/> of the conversion that
    /// made it.
    /// </summary>
    public FrameTransform GetTransform(int index = 0)
    {
        gf_transform transform;
        Check(gf_tensor_get_transform(Handle, Unsigned(index, nameof(index)), &transform));
        return new FrameTransform(transform);
    }

    /// <summary>
    /// Converts a frame into this tensor, which must have the spec's element type and channels, and one item, or one for each
    /// tile. Returns the first item's transform.
    /// </summary>
    public FrameTransform CopyFrom(DeviceFrame source, in TensorSpec spec)
    {
        gf_tensor_spec native = spec.ToNative();
        nint frame = NotNull(source, nameof(source)).Handle.Value;
        // More tiles than this are refused.
        long tiles = Math.Min(Math.Max(native.tile_columns, 1L) * Math.Max(native.tile_rows, 1L), 1024);
        gf_transform* transforms = stackalloc gf_transform[(int)tiles];
        Check(gf_tensor_copy_from(Handle, &frame, 1, &native, transforms));
        GC.KeepAlive(source);
        GC.KeepAlive(spec.Stream);
        return new FrameTransform(transforms[0]);
    }

    /// <summary>
    /// Converts the pictures that this tensor holds, with any strides, to a new tensor. The CPU's cost does not grow with their
    /// number.
    /// </summary>
    /// <param name="layout">The order of this tensor's axes, after the batch axis.</param>
    /// <param name="channels">This tensor's channels. The default is RGB.</param>
    /// <param name="spec">What to make of each picture.</param>
    /// <param name="reuse">An object to hold the result, so that a loop allocates none.</param>
    public DeviceTensor ToTensor(Layout layout, Channels channels, in TensorSpec spec, DeviceTensor? reuse = null)
    {
        gf_tensor_spec native = spec.ToNative();
        nint tensor;
        Check(gf_batch_to_tensor(Handle, layout, channels, &native, &tensor));
        GC.KeepAlive(spec.Stream);
        return Of(tensor, reuse);
    }

    /// <summary>Converts the pictures that another tensor holds into this one, as its <see cref="ToTensor"/> would.</summary>
    public void CopyFrom(DeviceTensor pictures, Layout layout, Channels channels, in TensorSpec spec)
    {
        gf_tensor_spec native = spec.ToNative();
        Check(gf_tensor_copy_from_batch(Handle, NotNull(pictures, nameof(pictures)).Handle, layout, channels, &native, null));
        GC.KeepAlive(spec.Stream);
    }

    /// <summary>
    /// Copies a tensor that gpuframe allocated to <paramref name="length"/> bytes of host memory, and blocks until it is there.
    /// </summary>
    public void CopyTo(nint target, long length) =>
        Check(gf_tensor_copy_to_host(Handle, target, Unsigned(length, nameof(length))));

    /// <summary>
    /// Copies the contents to an array, as <see cref="CopyTo(nint, long)"/> does to a pointer, and blocks until they are there.
    /// Nothing is converted, so give an array of the tensor's own type, or of bytes.
    /// </summary>
    public void CopyTo<T>(T[] target)
        where T : unmanaged
    {
        fixed (T* data = NotNull(target, nameof(target)))
        {
            CopyTo((nint)data, (long)HostArray.BytesOf<T>(target.Length, DType));
        }
    }

#if NET
    /// <summary>
    /// Copies the contents to a span, as <see cref="CopyTo(nint, long)"/> does to a pointer, and blocks until they are there.
    /// </summary>
    public void CopyTo<T>(Span<T> target)
        where T : unmanaged
    {
        fixed (T* data = target)
        {
            CopyTo((nint)data, (long)HostArray.BytesOf<T>(target.Length, DType));
        }
    }
#endif

    /// <summary>Gives your own CUDA code the address of the elements, until the result is disposed.</summary>
    /// <inheritdoc cref="DeviceFrame.Export"/>
    public TensorExport Export(DeviceStream? consumer, bool writes = false)
    {
        nint stream = consumer?.Raw ?? 0, data, export;
        Check(gf_tensor_export(Handle, consumer?.Handle ?? Handle.Null, Flag(writes), &data, &export));
        return new TensorExport(export, data, stream);
    }

    /// <summary>Releases the tensor. Its memory is reused only once queued work and exports are done with it.</summary>
    public void Dispose() => Handle.Dispose();

    internal static DeviceTensor Of(nint handle, DeviceTensor? reuse)
    {
        reuse ??= new DeviceTensor();
        reuse.Handle.Replace(handle);
        return reuse;
    }

    internal static int CountOf(IReadOnlyList<DeviceFrame> frames)
    {
        int count = NotNull(frames, nameof(frames)).Count;
        return count <= MaxBatch
            ? count
            : throw new GpuFrameException(ErrorCode.LimitExceeded, $"a batch has {count} frames; give at most {MaxBatch}");
    }

    internal static void CopyHandles(IReadOnlyList<DeviceFrame> frames, nint* handles, int count)
    {
        for (int index = 0; index < count; index++)
        {
            handles[index] = NotNull(frames[index], nameof(frames)).Handle.Value;
        }
    }

    internal static DeviceTensor Convert(nint* frames, int count, in TensorSpec spec, DeviceTensor? reuse, object keep)
    {
        gf_tensor_spec native = spec.ToNative();
        nint tensor;
        Check(gf_frames_to_tensor(frames, (ulong)count, &native, &tensor));
        GC.KeepAlive(keep);
        GC.KeepAlive(spec.Stream);
        return Of(tensor, reuse);
    }

    private gf_tensor_info InfoWith(int axis)
    {
        gf_tensor_info info = Info;
        return (uint)axis < info.ndim
            ? info
            : throw new ArgumentOutOfRangeException(nameof(axis), axis, $"The tensor has {info.ndim} axes.");
    }

    private static gf_tensor_desc Describe(DType dtype, IReadOnlyList<int> shape)
    {
        var desc = gf_tensor_desc.New() with { dtype = dtype, ndim = (uint)NotNull(shape, nameof(shape)).Count };
        // The C ABI refuses more axes.
        for (int axis = 0; axis < Math.Min(desc.ndim, 4); axis++)
        {
            desc.shape[axis] = Unsigned(shape[axis], nameof(shape));
        }
        return desc;
    }
}
