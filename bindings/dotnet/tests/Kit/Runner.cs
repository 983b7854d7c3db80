using System.Reflection;

namespace GpuFrame.Tests;

/// <summary>Marks a static method as a test. One that takes a <see cref="Device"/> runs on the CPU and on a GPU.</summary>
[AttributeUsage(AttributeTargets.Method)]
internal sealed class TestAttribute : Attribute;

internal sealed class SkipException(string reason) : Exception(reason);

/// <summary>Runs the tests whose names hold the first argument. It stands in for a test framework, which would need NuGet.</summary>
internal static class Runner
{
    private static int Main(string[] args)
    {
        var tests = typeof(Runner).Assembly.GetTypes()
            .SelectMany(type => type.GetMethods(BindingFlags.Static | BindingFlags.Public))
            .Where(method => method.IsDefined(typeof(TestAttribute)))
            .SelectMany(Cases)
            .Where(test => test.Name.Contains(args.FirstOrDefault() ?? "", StringComparison.OrdinalIgnoreCase));
        int passed = 0, skipped = 0;
        var failures = new List<string>();
        foreach (var (name, run) in tests)
        {
            try
            {
                run();
                passed++;
                Console.WriteLine($"ok {name}");
            }
            catch (SkipException skip)
            {
                skipped++;
                Console.WriteLine($"skipped {name}: {skip.Message}");
            }
            catch (Exception error)
            {
                failures.Add($"FAILED {name}: {error.Message}");
                Console.WriteLine($"FAILED {name}: {error}");
            }
        }
        // Whoever sees only the end of the output still sees each cause.
        failures.ForEach(Console.WriteLine);
        Console.WriteLine($"{passed} passed, {failures.Count} failed, {skipped} skipped");
        return failures.Count == 0 && (passed > 0 || args.Length > 0) ? 0 : 1;
    }

    private static (string Name, Action Run)[] Cases(MethodInfo method)
    {
        string name = $"{method.DeclaringType!.Name}.{method.Name}";
        if (method.GetParameters().Length == 0)
        {
            return [(name, method.CreateDelegate<Action>())];
        }
        var run = method.CreateDelegate<Action<Device>>();
        return [($"{name} on cpu", () => run(Device.Cpu)), ($"{name} on cuda", () => run(Cuda()))];
    }
}
