namespace GpuFrame.Wpf;

/// <summary>Brings every presenter's thread to rest before the process ends, since Windows would stop one inside a driver.</summary>
internal static class Presenters
{
    private static readonly List<WeakReference<Presenter>> s_all = [];
    private static readonly object s_ending = new();

    static Presenters() => AppDomain.CurrentDomain.ProcessExit += (_, _) => Rest();

    public static Presenter Create()
    {
        var presenter = new Presenter();
        lock (s_all)
        {
            _ = s_all.RemoveAll(each => !each.TryGetTarget(out _));
            s_all.Add(new WeakReference<Presenter>(presenter));
        }
        return presenter;
    }

    /// <summary>Disposes it on another thread, since that waits for the presenter's own, which may be inside a driver.</summary>
    public static void End(Presenter presenter) => ThreadPool.QueueUserWorkItem(_ =>
    {
        lock (s_ending)
        {
            presenter.Dispose();
        }
    });

    private static void Rest()
    {
        // One that is halfway through its end can no longer be flushed.
        lock (s_ending)
        lock (s_all)
        {
            foreach (WeakReference<Presenter> each in s_all)
            {
                try
                {
                    _ = each.TryGetTarget(out Presenter? presenter);
                    presenter?.SetWindow(0);
                    presenter?.Flush();
                }
                catch (ObjectDisposedException)
                {
                    // Its thread has ended.
                }
            }
        }
    }
}
