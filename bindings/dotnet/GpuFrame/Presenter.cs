namespace GpuFrame;

/// <summary>The native half of GpuFrame.Wpf's control. Any thread may use it.</summary>
internal sealed unsafe class Presenter : IDisposable
{
    private readonly Handle _handle;

    public Presenter()
    {
        Require64Bits();
        nint presenter;
        Check(gf_presenter_new(&presenter));
        _handle = new Handle(presenter);
    }

    public bool IsPending
    {
        get
        {
            byte isPending;
            Check(gf_presenter_is_pending(_handle, &isPending));
            return isPending != 0;
        }
    }

    public void Show(DeviceFrame frame) => Check(gf_presenter_show(_handle, NotNull(frame, nameof(frame)).Handle));

    public void SetWindow(nint window) => Check(gf_presenter_set_window(_handle, window));

    public void SetSize(uint width, uint height) => Check(gf_presenter_set_size(_handle, width, height));

    public void Refresh(bool newDevice) => Check(gf_presenter_refresh(_handle, Flag(newDevice)));

    public void Refuse(string reason)
    {
        fixed (byte* text = Utf8(reason, nameof(reason)))
        {
            Check(gf_presenter_refuse(_handle, text));
        }
    }

    public void Flush() => Check(gf_presenter_flush(_handle));

    public gf_back_buffer Take()
    {
        var buffer = gf_back_buffer.New();
        Check(gf_presenter_take(_handle, &buffer));
        return buffer;
    }

    public Route? GetRoute(bool inSoftware)
    {
        var route = gf_route.New();
        ErrorCode status = gf_presenter_get_route(_handle, Flag(inSoftware), &route);
        if (status == ErrorCode.NotFound)
        {
            return null;
        }
        Check(status);
        return new Route(route);
    }

    public void Dispose() => _handle.Dispose();
}
