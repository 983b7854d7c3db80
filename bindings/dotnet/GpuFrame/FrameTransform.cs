namespace GpuFrame;

/// <summary>
/// Maps a result's coordinates back to the upright, uncropped frame that it was made from. Coordinates are pixel
/// edges, and nothing is clipped.
/// </summary>
public readonly unsafe struct FrameTransform
{
    private readonly gf_transform _native;

    internal FrameTransform(in gf_transform native) => _native = native;

    /// <summary>The part of the result that holds the picture; the rest is padding.</summary>
    public FrameRect Content => FrameRect.Of(_native.content);

    /// <summary>Where a point is in the frame, or for a screen capture, on the desktop.</summary>
    public (double X, double Y) MapPoint(double x, double y, bool toDesktop = false)
    {
        var box = MapBox(x, y, x, y, toDesktop);
        return (box.Left, box.Top);
    }

    /// <summary>Where a box, such as a detection, is in the frame or on the desktop.</summary>
    public (double Left, double Top, double Right, double Bottom) MapBox(
        double left, double top, double right, double bottom, bool toDesktop = false)
    {
        gf_transform native = _native;
        double* box = stackalloc[] { left, top, right, bottom };
        Check(gf_transform_map_boxes(&native, Flag(toDesktop), box, 1, box));
        return (box[0], box[1], box[2], box[3]);
    }
}
