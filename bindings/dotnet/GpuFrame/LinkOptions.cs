namespace GpuFrame;

/// <summary>The default is CUDA on the resource's own GPU, and its first level and layer as Direct3D describes them.</summary>
public record struct LinkOptions
{
    /// <summary>Where pixels are lent. With the CPU any resource works, through a readback.</summary>
    public Device? Device { get; set; }

    /// <summary>What the stored samples are, such as a typeless texture's.</summary>
    public Format Format { get; set; }

    /// <summary>What makes the stored pixels upright.</summary>
    public FrameOrientation Orientation { get; set; }

    /// <summary>The stored pixels that belong to the picture.</summary>
    public FrameRect Visible { get; set; }

    /// <summary>A mip level.</summary>
    public int Level { get; set; }

    /// <summary>A slice of an array, or a face of a cube.</summary>
    public int Layer { get; set; }

    /// <summary>Links every slice or face, to read as one batch: a tensor gets an item for each.</summary>
    public bool AllLayers { get; set; }

    /// <summary>What the values mean, such as scRGB.</summary>
    public FrameColor? Color { get; set; }

    /// <summary>Lets pixels reach CUDA through pinned host memory where they cannot stay on the GPU.</summary>
    public bool AllowHostCopy { get; set; }

    /// <summary>Goes through a private texture, which leaves the resource unregistered.</summary>
    public bool AlwaysCopy { get; set; }

    internal readonly gf_link_options ToNative() => gf_link_options.New() with
    {
        device = Device?.Handle.Value ?? 0,
        format = Format,
        orientation = Orientation,
        visible = Visible.ToNative(),
        level = Unsigned(Level, nameof(Level)),
        layer = Unsigned(Layer, nameof(Layer)),
        all_layers = Flag(AllLayers),
        color = Color.GetValueOrDefault().ToNative(),
        has_color = Flag(Color.HasValue),
        allow_host_copy = Flag(AllowHostCopy),
        always_copy = Flag(AlwaysCopy),
    };
}
