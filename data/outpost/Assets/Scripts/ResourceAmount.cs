using System;
using UnityEngine;

namespace Outpost
{
    [Serializable]
    public class ResourceAmount
    {
        public ResourceType type;
        [Min(0)] public int amount;
    }
}
