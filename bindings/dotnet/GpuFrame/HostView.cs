namespace GpuFrame;

/// <summary>The caller's host memory as a frame, for one call, with no allocation.</summary>
internal readonly unsafe ref struct HostView
{
    [ThreadStatic]
    private static Handle? t_handle;

    public HostView(nint pixels, ulong length, in FrameDesc desc)
    {
        var memory = gf_memory.New();
        (memory.data, memory.len, memory.read_only) = (pixels, length, 1);
        Handle = t_handle ??= new Handle();
        Handle.Replace(DeviceFrame.View(memory, desc));
    }

    public Handle Handle { get; }

    public void Dispose() => Handle.Replace(0);
}
