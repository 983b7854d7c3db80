namespace GpuFrame;

/// <summary>
/// What tensor to make. The steps are an <see cref="ImageSpec"/>'s, and then (x - mean) / std, with x from 0 to 1.
/// The default gives NCHW, RGB and 32-bit floats at the picture's size.
/// </summary>
public record struct TensorSpec
{
    /// <summary>A tensor of this size.</summary>
    public TensorSpec(int width, int height, Fit fit = Fit.Default) => (Width, Height, Fit) = (width, height, fit);

    /// <inheritdoc cref="ImageSpec.Width"/>
    public int Width { get; set; }

    /// <inheritdoc cref="ImageSpec.Width"/>
    public int Height { get; set; }

    /// <inheritdoc cref="ImageSpec.Fit"/>
    public Fit Fit { get; set; }

    /// <summary>The default is 32-bit floats.</summary>
    public DType DType { get; set; }

    /// <summary>The default is CHW.</summary>
    public Layout Layout { get; set; }

    /// <summary>The default is RGB.</summary>
    public Channels Channels { get; set; }

    /// <inheritdoc cref="ImageSpec.Filter"/>
    public Filter Filter { get; set; }

    /// <inheritdoc cref="ImageSpec.Crop"/>
    public FrameRect Crop { get; set; }

    /// <inheritdoc cref="ImageSpec.Rotation"/>
    public FrameRotation Rotation { get; set; }

    /// <inheritdoc cref="ImageSpec.Flip"/>
    public Flip Flip { get; set; }

    /// <inheritdoc cref="ImageSpec.Transfer"/>
    public Transfer Transfer { get; set; }

    /// <summary>One value for all colour channels, or one for each in the tensor's order. Alpha is normalised only if it has its own.</summary>
    public IReadOnlyList<float>? Mean { get; set; }

    /// <inheritdoc cref="Mean"/>
    public IReadOnlyList<float>? Std { get; set; }

    /// <inheritdoc cref="ImageSpec.Pad"/>
    public (byte Red, byte Green, byte Blue)? Pad { get; set; }

    /// <inheritdoc cref="ImageSpec.NearestChroma"/>
    public bool NearestChroma { get; set; }

    /// <summary>Cuts each frame into equal tiles before any other step, and makes an item of each, row by row.</summary>
    public (int Columns, int Rows)? Tiles { get; set; }

    /// <inheritdoc cref="ImageSpec.Stream"/>
    public DeviceStream? Stream { get; set; }

    /// <summary>Keep the stream alive until the call returns.</summary>
    internal readonly unsafe gf_tensor_spec ToNative()
    {
        var spec = gf_tensor_spec.New() with
        {
            width = Unsigned(Width, nameof(Width)),
            height = Unsigned(Height, nameof(Height)),
            fit = Fit,
            dtype = DType,
            layout = Layout,
            channels = Channels,
            filter = Filter,
            crop = Crop.ToNative(),
            rotation = Rotation,
            flip = Flip,
            transfer = Transfer,
            has_pad = Flag(Pad.HasValue),
            nearest_chroma = Flag(NearestChroma),
            stream = Stream?.Handle.Value ?? 0,
        };
        (spec.pad[0], spec.pad[1], spec.pad[2]) = Pad.GetValueOrDefault();
        if (Tiles is var (columns, rows))
        {
            if (columns < 1 || rows < 1)
            {
                throw new ArgumentException($"{columns}x{rows} tiles hold no picture; give at least one of each.", nameof(Tiles));
            }
            (spec.tile_columns, spec.tile_rows) = ((uint)columns, (uint)rows);
        }
        Copy(Mean, spec.mean, nameof(Mean));
        Copy(Std, spec.std, nameof(Std));
        return spec;
    }

    private readonly unsafe void Copy(IReadOnlyList<float>? values, float* to, string name)
    {
        int count = Channels switch { Channels.Gray => 1, Channels.Rgba or Channels.Bgra => 4, _ => 3 };
        int colours = Math.Min(count, 3);
        if (values is null)
        {
            return;
        }
        if (values.Count != 1 && values.Count != colours && values.Count != count)
        {
            throw new ArgumentException($"There are {values.Count} values; give 1, or one for each of {count} channels.", name);
        }
        for (int channel = 0; channel < Math.Max(values.Count, colours); channel++)
        {
            float value = values[channel % values.Count];
            // The C ABI would take a zero for 1.
            to[channel] = value != 0 || name != nameof(Std)
                ? value
                : throw new ArgumentException("A deviation of 0 cannot be divided by; give another.", name);
        }
    }
}
