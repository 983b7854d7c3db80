using System.Runtime.InteropServices;

namespace GpuFrame;

/// <summary>
/// A handle of the C ABI, which any thread may release. Those are checked numbers, so one that is replaced
/// under a call costs that call an error and no more; a frame loop can therefore keep its objects.
/// </summary>
internal sealed class Handle : SafeHandle
{
    public static readonly Handle Null = new();

    public Handle(nint value = 0)
        : base(IntPtr.Zero, ownsHandle: true) => SetHandle(value);

    public override bool IsInvalid => handle == IntPtr.Zero;

    /// <summary>For a field of a struct. Keep this alive until the call returns.</summary>
    public nint Value => IsClosed ? throw new ObjectDisposedException(nameof(GpuFrame)) : handle;

    /// <summary>Takes over <paramref name="value"/>, even if this is disposed, and releases what it held.</summary>
    public void Replace(nint value)
    {
        bool isHeld = false;
        try
        {
            DangerousAddRef(ref isHeld);
            value = Interlocked.Exchange(ref handle, value);
        }
        finally
        {
            Release(value);
            if (isHeld)
            {
                DangerousRelease();
            }
        }
    }

    /// <summary>Disposes it, and releases it even under another thread's call, which a <see cref="SafeHandle"/> would wait for.</summary>
    public void DisposeNow()
    {
        Dispose();
        Release(handle);
    }

    /// <summary>Drops a value that the C ABI has released itself, unless another has taken its place.</summary>
    public void Forget(nint value) => Interlocked.CompareExchange(ref handle, IntPtr.Zero, value);

    /// <summary>One that has gone already, as an export that is disposed twice has, is left at that.</summary>
    public static void Release(nint value)
    {
        if (value != 0)
        {
            _ = Native.gf_release(value);
        }
    }

    protected override bool ReleaseHandle()
    {
        // .NET Framework runs finalisers as the process ends, when no driver may be called. It and Unity also call it
        // a shutdown when they only unload a domain.
        if (!Environment.HasShutdownStarted || AppDomain.CurrentDomain.IsFinalizingForUnload())
        {
            Release(handle);
        }
        return true;
    }
}
