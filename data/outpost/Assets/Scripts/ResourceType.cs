namespace Outpost
{
    // Assets store these as numbers: add to the end of a group, and never renumber.
    public enum ResourceType
    {
        None = 0,

        // Life support
        Power, // 电力
        Water, // 水
        Food, // 食物

        // Materials, from raw to finished
        Ore = 10, // 矿石
        Metal, // 金属
        Parts, // 零件

        /* Points, which take up no room */
        Science = 20, // 科研点
        Morale, // 士气
    }
}
