namespace GpuFrame;

/// <summary>All that gpuframe holds on one Direct3D device, from <see cref="LinkedTexture.GetContext"/>.</summary>
public sealed class Context : IDisposable
{
    private readonly Handle _handle;

    internal Context(nint handle) => _handle = new Handle(handle);

    /// <summary>
    /// Releases all that the links of a Direct3D 9 device hold in the default pool, which would make <c>Reset</c> fail.
    /// Afterwards, <see cref="LinkedTexture.Retarget"/> those to default-pool resources of your own.
    /// </summary>
    public void BeforeReset() => Check(gf_d3d9_before_reset(_handle));

    /// <summary>
    /// Frees all that gpuframe made on the device. Call it before you destroy that device, if any of its links may be left
    /// to a finaliser: they then fail as <see cref="ErrorCode.Closed"/>.
    /// </summary>
    public void Close() => Check(gf_context_close(_handle));

    /// <summary>Lets go of this reference only. The links go on working.</summary>
    public void Dispose() => _handle.Dispose();
}
