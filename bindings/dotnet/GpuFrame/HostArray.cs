using static GpuFrame.Native;

namespace GpuFrame;

/// <summary>
/// The bytes in a caller's array. They are copied unconverted, so an array of the wrong kind of number is refused. Bytes and the
/// caller's own structs may hold anything.
/// </summary>
internal static unsafe class HostArray
{
    /// <summary>An integer may hold a whole pixel.</summary>
    public static ulong BytesOf<T>(int count, Format format)
        where T : unmanaged
    {
        if (IsNumber<T>())
        {
            var info = gf_format_info.New();
            Check(gf_format_get_info(format, &info));
            if (!IsOfKind<T>(info.dtype))
            {
                throw Mismatch<T>($"{format} pixels");
            }
        }
        return Bytes<T>(count);
    }

    public static ulong BytesOf<T>(int count, DType dtype)
        where T : unmanaged
    {
        int size = dtype switch
        {
            DType.U8 or DType.I8 or DType.Bool => 1,
            DType.U16 or DType.I16 or DType.F16 or DType.Bf16 => 2,
            DType.I64 => 8,
            _ => 4,
        };
        // The library itself refuses a tensor of no type.
        bool fits = !IsNumber<T>() || dtype == DType.Default || (sizeof(T) == size && IsOfKind<T>(dtype));
        return fits ? Bytes<T>(count) : throw Mismatch<T>($"{dtype} elements");
    }

    private static bool IsHalf<T>() =>
#if NET
        typeof(T) == typeof(Half);
#else
        false;
#endif

    private static bool IsNumber<T>()
        where T : unmanaged => sizeof(T) > 1 && (typeof(T).IsPrimitive || IsHalf<T>());

    /// <summary>Integers may hold the bits of 16-bit floats, for which .NET Framework has no type.</summary>
    private static bool IsOfKind<T>(DType dtype)
    {
        if (typeof(T) == typeof(float))
        {
            return dtype == DType.F32;
        }
        if (IsHalf<T>())
        {
            return dtype == DType.F16;
        }
        return typeof(T) != typeof(double) && dtype != DType.F32;
    }

    private static GpuFrameException Mismatch<T>(string what) =>
        new(ErrorCode.WrongType, $"an array of {typeof(T).Name} cannot hold {what}, since nothing converts them; give one of their own type, or of bytes");
}
