namespace GpuFrame.Wpf;

/// <summary>Brings every presenter's thread to rest before the process ends, since Windows would stop one inside a driver.</summary>
internal static class Presenters
{
    private static readonly List<WeakReference<Presenter>> s_all = [];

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

    private static void Rest()
    {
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
