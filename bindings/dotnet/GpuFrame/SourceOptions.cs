namespace GpuFrame;

/// <summary>
/// The default is frames on a CUDA GPU: all of a screen with its cursor, or a camera's best mode up to 1080p. An option
/// that does not suit the kind of source is an error.
/// </summary>
public record struct SourceOptions
{
    /// <summary>Where frames arrive.</summary>
    public Device? Device { get; set; }

    /// <summary>A part of a screen or window, in its own upright pixels.</summary>
    public FrameRect Region { get; set; }

    /// <summary>Leaves the mouse pointer out of a screen or window.</summary>
    public bool NoCursor { get; set; }

    /// <summary>Chooses a camera's mode.</summary>
    public int Width { get; set; }

    /// <inheritdoc cref="Width"/>
    public int Height { get; set; }

    /// <inheritdoc cref="Width"/>
    public Format Format { get; set; }

    /// <summary>
    /// Chooses a camera's mode, by the bits used of each 16-bit word, with 16 for a mode that lists none. It needs a size and a format.
    /// </summary>
    public int Bits { get; set; }

    /// <summary>Chooses a camera's mode, by its frames a second.</summary>
    public double Rate { get; set; }

    /// <summary>Takes a camera's MJPEG, which is decoded on the CPU.</summary>
    public bool Mjpeg { get; set; }

    /// <summary>How many of a camera's frames may wait to be taken: 3 by default.</summary>
    public int Depth { get; set; }

    internal readonly gf_source_options ToNative() => gf_source_options.New() with
    {
        device = Device?.Handle.Value ?? 0,
        region = Region.ToNative(),
        width = Unsigned(Width, nameof(Width)),
        height = Unsigned(Height, nameof(Height)),
        format = Format,
        depth = Unsigned(Depth, nameof(Depth)),
        rate = Rate,
        bits = Unsigned(Bits, nameof(Bits)),
        mjpeg = Flag(Mjpeg),
        no_cursor = Flag(NoCursor),
    };
}
