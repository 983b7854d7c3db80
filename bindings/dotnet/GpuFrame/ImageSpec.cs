namespace GpuFrame;

/// <summary>
/// What image to make. The steps run in this order: crop, rotate, flip, colour, resize, pad. The default gives an
/// upright copy.
/// </summary>
public record struct ImageSpec
{
    /// <summary>An upright copy in this format.</summary>
    public ImageSpec(Format format) => Format = format;

    /// <summary>The default is the frame's own.</summary>
    public Format Format { get; set; }

    /// <summary>Without a size, a new result has the picture's, and a target is filled.</summary>
    public int Width { get; set; }

    /// <inheritdoc cref="Width"/>
    public int Height { get; set; }

    /// <summary>The default is to stretch.</summary>
    public Fit Fit { get; set; }

    /// <summary>The default is bilinear, as OpenCV's.</summary>
    public Filter Filter { get; set; }

    /// <summary>The part to take, in upright coordinates.</summary>
    public FrameRect Crop { get; set; }

    /// <summary>A clockwise turn.</summary>
    public FrameRotation Rotation { get; set; }

    /// <summary>A mirroring, after the turn.</summary>
    public Flip Flip { get; set; }

    /// <summary>By default stored values pass untouched, except scRGB's.</summary>
    public Transfer Transfer { get; set; }

    /// <summary>A letterbox's bars: 114 each by default.</summary>
    public (byte Red, byte Green, byte Blue)? Pad { get; set; }

    /// <summary>Repeats subsampled chroma instead of interpolating it, as OpenCV does.</summary>
    public bool NearestChroma { get; set; }

    /// <summary>Where the work runs. The default is the target's or the frame's stream.</summary>
    public DeviceStream? Stream { get; set; }

    /// <summary>A new image's tags. Without any, YUV made from YUV keeps its matrix and range.</summary>
    public FrameColor? Color { get; set; }

    /// <summary>An upright copy in this format.</summary>
    public static implicit operator ImageSpec(Format format) => new(format);

    /// <summary>Keep the stream alive until the call returns.</summary>
    internal readonly unsafe gf_image_spec ToNative()
    {
        var spec = gf_image_spec.New() with
        {
            format = Format,
            width = Unsigned(Width, nameof(Width)),
            height = Unsigned(Height, nameof(Height)),
            fit = Fit,
            filter = Filter,
            crop = Crop.ToNative(),
            rotation = Rotation,
            flip = Flip,
            transfer = Transfer,
            color = Color.GetValueOrDefault().ToNative(),
            has_pad = Flag(Pad.HasValue),
            has_color = Flag(Color.HasValue),
            nearest_chroma = Flag(NearestChroma),
            stream = Stream?.Handle.Value ?? 0,
        };
        (spec.pad[0], spec.pad[1], spec.pad[2]) = Pad.GetValueOrDefault();
        return spec;
    }
}
